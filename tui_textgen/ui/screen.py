"""What every screen has: the two bars, and the keys for the temperature, the corpus and the help."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.figures import parse_number, parse_numbers, temperature_text
from tui_textgen.engine.settings import SMOOTHINGS, Counting, Sampling
from tui_textgen.engine.text.bundled import BUNDLED
from tui_textgen.ui.keys import keys_of
from tui_textgen.ui.widgets.chrome import KeyBar, TopBar

if TYPE_CHECKING:
    from tui_textgen.ui.app import Playground

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Command:
    title: str
    keys: str
    action: str
    node: DOMNode


class LabScreen(Screen[None]):
    BINDINGS = [
        Binding("f9", "app.heat(1)", "temperature", key_display="F8 F9", tooltip="Hotter, even while typing"),
        Binding("f8", "app.heat(-1)", show=False, key_display="F8", tooltip="Cooler, even while typing"),
        Binding("plus", "app.heat(1)", show=False, tooltip="Hotter"),
        Binding("minus", "app.heat(-1)", show=False, tooltip="Cooler"),
        Binding("equals_sign", "type_temperature", show=False, tooltip="Type a temperature"),
        Binding("m", "app.next_method", "method", tooltip="Next method: freezing, thermal, Gumbel"),
        Binding("g", "app.redraw_noise", show=False, tooltip="Draw fresh Gumbel noise"),
        Binding("right_square_bracket", "context(1)", "context", key_display="[ ]", tooltip="More context"),
        Binding("left_square_bracket", "context(-1)", show=False, tooltip="Less context"),
        Binding(
            "o", "next_smoothing", show=False, tooltip="Next smoothing: none, add-k, Witten-Bell, Kneser-Ney"
        ),
        Binding("1", "app.switch_mode('play')", show=False, tooltip="Go to the Play screen"),
        Binding("2", "app.switch_mode('rescale')", show=False, tooltip="Go to the Rescale screen"),
        Binding("3", "app.switch_mode('vectors')", show=False, tooltip="Go to the Vectors screen"),
        Binding("4", "app.switch_mode('attention')", show=False, tooltip="Go to the Attention screen"),
        Binding("r", "talk('change_reading')", show=False, tooltip="Change how the corpus is read"),
        Binding("ctrl+o", "talk('open')", "open", tooltip="Open a file or a bundled corpus"),
        Binding("ctrl+s", "save", "save", priority=True, tooltip="Save the corpus"),
        Binding("ctrl+p", "app.command_palette", "palette", tooltip="Search every action"),
        Binding("question_mark", "help", "help", tooltip="Help for the focused pane"),
        Binding("f1", "help", "help", key_display="F1", tooltip="Help, even while typing"),
        Binding("q", "app.quit", "quit", tooltip="Quit"),
    ]
    HIDDEN_KEYS: tuple[str, ...] = ()  # they work, but do not deserve this screen's footer
    # Actions that have no key: only the palette offers them.
    KEYLESS: ClassVar[dict[str, str]] = {}

    @property
    def lab(self) -> "Playground":
        return cast("Playground", self.app)

    def compose(self) -> ComposeResult:
        yield TopBar()
        yield from self.compose_panes()
        yield KeyBar()

    def compose_panes(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.follow(("status", "built"), self.show_subject)

    def follow(self, names: tuple[str, ...], show: Callable[[], None]) -> None:
        """Call `show` now, and whenever one of the app's reactives of these names changes."""
        for name in names:
            self.watch(self.app, name, show, init=False)
        show()

    def show_subject(self) -> None:
        status, built = self.lab.status, self.lab.built
        current = built and status and built.pages is status.pages
        self.query_one(TopBar).about = (
            status.document.name if status else "",
            built.facts if built and current else (),
        )

    def commands(self) -> Iterator[Command]:
        for key in keys_of(self):
            if key.action != "app.command_palette" and not key.explanation.endswith("even while typing"):
                yield Command(
                    key.explanation, self.app.get_key_display(Binding(key.key, "")), key.action, self
                )
        keyless = {
            **self.KEYLESS,
            "Save the corpus under another name": "talk('save_as')",
            "Save the model, as .npz or .arpa": "talk('save_model')",
            "Open word vectors": "talk('open_vectors')",
            "Set add-k's k": "type_add_k",
            "Set the weights of the sources": "type_source_weights",
            "Start an empty corpus": "talk('new')",
            **{f"Open {name}: {about}": f"open_bundled({name!r})" for name, about in BUNDLED.items()},
            "Change the theme": "app.change_theme",
        }
        yield from (Command(title, "", action, self) for title, action in keyless.items())

    def ask(
        self,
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

        self.app.push_screen(Ask(title, message, value, parse), answered)

    def action_type_temperature(self) -> None:
        def parse(text: str) -> Sampling:
            return replace(self.lab.sampling, temperature=parse_number(text.replace(",", ".")))

        current = temperature_text(self.lab.sampling.temperature)
        self.ask(
            "Temperature", "From 0 to inf.", current, parse, lambda new: setattr(self.lab, "sampling", new)
        )

    def action_context(self, step: int) -> None:
        self.lab.workbench.step_context(step)

    def action_next_smoothing(self) -> None:
        bench = self.lab.workbench
        following = SMOOTHINGS[(SMOOTHINGS.index(bench.counting.smoothing or "none") + 1) % len(SMOOTHINGS)]
        bench.set_counting(replace(bench.counting, smoothing=following))

    def action_type_add_k(self) -> None:
        bench = self.lab.workbench

        def parse(text: str) -> Counting:
            return replace(bench.counting, smoothing="add-k", add_k=parse_number(text.replace(",", ".")))

        self.ask(
            "Add-k", "What to add to every count.", f"{bench.counting.add_k:g}", parse, bench.set_counting
        )

    def action_type_source_weights(self) -> None:
        bench = self.lab.workbench
        count = len(self.lab.built.model.corpus.sections) if self.lab.built else 0

        def parse(text: str) -> Counting:
            weights = parse_numbers(text)
            if weights and len(weights) != count:
                raise TextgenError(f"Give {count} numbers, or none.")
            return replace(bench.counting, weights=weights)

        if count < 2:
            self.lab.tell("Weights blend several sources. Start with, say: textgen-tui cookbook detective")
            return
        current = ",".join(f"{weight:g}" for weight in bench.counting.weights)
        self.ask(
            "Weights",
            f"The share of each of the {count} sources, such as 2,1.",
            current,
            parse,
            bench.set_counting,
        )

    def action_save(self) -> None:
        if self.lab.workbench.holds_prompt or self.lab.workbench.may_change():
            self.lab.after_typing(lambda: self.action_talk("save"))

    def action_talk(self, name: str) -> None:
        self.lab.converse(lambda talk: getattr(talk, name)())

    def action_open_bundled(self, name: str) -> None:
        self.lab.converse(lambda talk: talk.open(name))

    def action_help(self) -> None:
        from tui_textgen.ui.dialogs.help import HelpScreen

        self.app.push_screen(HelpScreen(self))
