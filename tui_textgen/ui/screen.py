"""What every screen has: the two bars, and the keys for the temperature, the corpus and the help."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import parse_number, parse_numbers, temperature_text
from tui_textgen.engine.settings import METHODS
from tui_textgen.engine.text.bundled import BUNDLED
from tui_textgen.session.events import ModelChanged, StatusChanged
from tui_textgen.session.session import Session
from tui_textgen.ui import temperature_steps
from tui_textgen.ui.dialog_runner import ask, run_dialogs
from tui_textgen.ui.keys import after_typing, keys_of
from tui_textgen.ui.widgets.header_footer import KeyBar, TopBar

if TYPE_CHECKING:
    from tui_textgen.ui.dialogs.files import FileDialogs


@dataclass(frozen=True, eq=False, repr=False)
class Command:
    title: str
    keys: str
    run: Callable[[], object]


class SessionScreen(Screen[None]):
    """A screen follows the session's events, and sends it commands."""

    BINDINGS = [
        Binding(
            "f9", "temperature(1)", "temperature", key_display="F8 F9", tooltip="Hotter, even while typing"
        ),
        Binding("f8", "temperature(-1)", show=False, key_display="F8", tooltip="Cooler, even while typing"),
        Binding("plus", "temperature(1)", show=False, tooltip="Hotter"),
        Binding("minus", "temperature(-1)", show=False, tooltip="Cooler"),
        Binding("equals_sign", "type_temperature", show=False, tooltip="Type a temperature"),
        Binding("m", "next_method", "method", tooltip="Next method: freezing, thermal, Gumbel"),
        Binding("g", "refresh_noise", show=False, tooltip="Sample fresh Gumbel noise"),
        Binding("right_square_bracket", "context(1)", "context", key_display="[ ]", tooltip="More context"),
        Binding("left_square_bracket", "context(-1)", show=False, tooltip="Less context"),
        Binding(
            "o", "next_smoothing", show=False, tooltip="Next smoothing: none, add-k, Witten-Bell, Kneser-Ney"
        ),
        Binding("1", "app.switch_mode('play')", show=False, tooltip="Go to the Play screen"),
        Binding("2", "app.switch_mode('rescale')", show=False, tooltip="Go to the Rescale screen"),
        Binding("3", "app.switch_mode('vectors')", show=False, tooltip="Go to the Vectors screen"),
        Binding("4", "app.switch_mode('attention')", show=False, tooltip="Go to the Attention screen"),
        Binding("r", "change_reading", show=False, tooltip="Change how the corpus is read"),
        Binding("ctrl+o", "open", "open", tooltip="Open a file or a bundled corpus"),
        Binding("ctrl+s", "save", "save", priority=True, tooltip="Save the corpus"),
        Binding("ctrl+p", "app.command_palette", "palette", tooltip="Search every action"),
        Binding("question_mark", "help", "help", tooltip="Help for the focused pane"),
        Binding("f1", "help", "help", key_display="F1", tooltip="Help, even while typing"),
        Binding("q", "app.quit", "quit", tooltip="Quit"),
    ]
    HIDDEN_KEYS: ClassVar[tuple[str, ...]] = ()  # the labels of keys that work, but are left off the footer

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.top_bar, self.key_bar = session, TopBar(), KeyBar(self.HIDDEN_KEYS)

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield from self.compose_panes()
        yield self.key_bar

    def compose_panes(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.session.events.follow(self.show_subject, StatusChanged, ModelChanged)
        self.show_subject()

    def show_subject(self) -> None:
        document, snapshot = self.session.document, self.session.snapshot
        facts = snapshot.facts if snapshot and snapshot.pages is document.pages else ()
        self.top_bar.about = document.details.name, facts

    def dialogs(self, dialogs: Callable[["FileDialogs"], Awaitable[object]]) -> None:
        run_dialogs(self.app, self.session, dialogs)

    def commands(self) -> Iterator[Command]:
        for key in keys_of(self):
            if key.action != "app.command_palette" and not key.explanation.endswith("even while typing"):
                display = self.app.get_key_display(Binding(key.key, ""))
                yield Command(key.explanation, display, partial(self.app.run_action, key.action, self))
        yield from (Command(title, "", run) for title, run in self.keyless_commands().items())

    def keyless_commands(self) -> dict[str, Callable[[], object]]:
        """Only the command palette offers these."""
        start_empty = self.session.document.start_empty
        return {
            "Save the corpus under another name": lambda: self.dialogs(lambda files: files.save_as()),
            "Save the model, as .npz or .arpa": lambda: self.dialogs(lambda files: files.save_model()),
            "Open word vectors": lambda: self.dialogs(lambda files: files.open_vectors()),
            "Set add-k's k": self._ask_add_k,
            "Set the weights of the sources": self._ask_weights,
            "Start an empty corpus": lambda: self.dialogs(lambda files: files.leave_for(start_empty)),
            **{f"Open {name}: {about}": partial(self.action_open, name) for name, about in BUNDLED.items()},
            "Change the theme": self.app.action_change_theme,
        }

    def action_temperature(self, direction: int, fine: bool = False) -> None:
        temperature = self.session.state.chain.temperature
        self.session.set_sampling(temperature=temperature_steps.step(temperature, direction, fine))

    def action_type_temperature(self) -> None:
        def use(text: str) -> None:
            self.session.set_sampling(temperature=parse_number(text.replace(",", ".")))

        current = temperature_text(self.session.state.chain.temperature)
        ask(self.app, "Temperature", "From 0 to inf.", current, use)

    def action_next_method(self) -> None:
        place = METHODS.index(self.session.state.chain.method) + 1
        self.session.set_sampling(method=METHODS[place % len(METHODS)])

    def action_refresh_noise(self) -> None:
        self.session.refresh_noise()

    def action_context(self, step: int) -> None:
        self.session.step_context(step)

    def action_next_smoothing(self) -> None:
        self.session.next_smoothing()

    def action_change_reading(self) -> None:
        self.dialogs(lambda files: files.change_reading())

    def action_open(self, source: str | None = None) -> None:
        self.dialogs(lambda files: files.open(source))

    def action_save(self) -> None:
        if self.session.document.is_prompt or self.session.document.may_change():
            after_typing(self.app, lambda: self.dialogs(lambda files: files.save()))

    def action_help(self) -> None:
        from tui_textgen.ui.dialogs.help import HelpScreen

        keys = [(command.keys, command.title) for command in self.commands() if command.keys]
        self.app.push_screen(HelpScreen(self.focused, keys))

    def _ask_add_k(self) -> None:
        def use(text: str) -> None:
            k = parse_number(text.replace(",", "."))
            self.session.set_ngram(replace(self.session.state.ngram, smoothing="add-k", add_k=k))

        ask(self.app, "Add-k", "What to add to every count.", f"{self.session.state.ngram.add_k:g}", use)

    def _ask_weights(self) -> None:
        session, corpus = self.session, self.session.builder.corpus
        count = 0 if corpus is None else len(corpus.sections)

        def use(text: str) -> None:
            weights = parse_numbers(text)
            if weights and len(weights) != count:
                raise TextgenError(f"Give {count} numbers, or none.")
            session.set_ngram(replace(session.state.ngram, weights=weights))

        if count < 2:
            session.tell("Weights blend several sources. Start with, say: textgen-tui cookbook detective")
        else:
            current = ",".join(f"{weight:g}" for weight in session.state.ngram.weights)
            ask(self.app, "Weights", f"The share of each of the {count} sources, such as 2,1.", current, use)
