"""Opening dialogs. Their modules load on first use, so that they do not delay the first frame."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

from textual.app import App
from textual.worker import Worker

from tui_textgen.session.session import Session

if TYPE_CHECKING:
    from tui_textgen.ui.dialogs.files import FileDialogs

Answer = TypeVar("Answer")


def ask(
    app: App[Any],
    title: str,
    message: str,
    value: str,
    parse: Callable[[str], Answer],
    use: Callable[[Answer], object],
) -> None:
    """Ask for a line of text. `parse` may raise TextgenError to ask again."""
    from tui_textgen.ui.dialogs.basic import Ask

    def answered(answer: Answer | None) -> None:
        if answer is not None:
            use(answer)

    app.push_screen(Ask(title, message, value, parse), answered)


def run_dialogs(
    app: App[Any], session: Session, dialogs: Callable[["FileDialogs"], Awaitable[object]]
) -> None:
    """Start a series of dialogs, unless one is under way."""
    from tui_textgen.ui.dialogs.files import FileDialogs

    if not _under_way(app):
        app.run_worker(dialogs(FileDialogs(app, session)), group="dialogs", description="dialogs")


async def wait_for_dialogs(app: App[Any]) -> None:
    """Wait for a series that has no dialog open, and so is writing a file."""
    for worker in [] if app.screen.is_modal else _under_way(app):
        await worker.wait()


def _under_way(app: App[Any]) -> list[Worker[Any]]:
    return [worker for worker in app.workers if worker.group == "dialogs" and not worker.is_finished]
