"""Opening dialogs. Their modules load on first use, so that they do not delay the first frame."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.worker import Worker

from tui_textgen.session.session import Session

if TYPE_CHECKING:
    from tui_textgen.ui.dialogs.files import FileDialogs


def ask(app: App[Any], title: str, message: str, value: str, use: Callable[[str], object]) -> None:
    """Ask for a line of text. `use` may raise TextgenError to ask again."""
    from tui_textgen.ui.dialogs.basic import Ask

    app.push_screen(Ask(title, message, value, use))


def run_dialogs(
    app: App[Any], session: Session, dialogs: Callable[["FileDialogs"], Awaitable[object]]
) -> None:
    """Start a series of dialogs, unless one is under way."""
    from tui_textgen.ui.dialogs.files import FileDialogs

    async def run() -> None:
        try:
            await dialogs(FileDialogs(app, session))
        except Exception as error:
            session.jobs.report(error)

    if not _under_way(app):
        app.run_worker(run(), group="dialogs", description="dialogs")


async def wait_for_dialogs(app: App[Any]) -> None:
    for worker in _under_way(app):
        await worker.wait()


def _under_way(app: App[Any]) -> list[Worker[Any]]:
    return [worker for worker in app.workers if worker.group == "dialogs" and not worker.is_finished]
