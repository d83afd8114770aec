"""The Play screen: four panes, and the links between them."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from tui_textgen.engine.errors import TextgenError
from tui_textgen.ui.screens.base import LabScreen
from tui_textgen.ui.widgets.bars import Comparison
from tui_textgen.ui.widgets.canvas import token_label
from tui_textgen.ui.widgets.editor import Editor
from tui_textgen.ui.widgets.grid import Cell
from tui_textgen.ui.widgets.neighbours import NeighboursPane
from tui_textgen.ui.widgets.stream import StreamPane
from tui_textgen.ui.widgets.temperature import TemperaturePane
from tui_textgen.ui.widgets.transitions import TransitionGrid, TransitionsPane
from tui_textgen.ui.workbench import Built


class PlayScreen(LabScreen):
    AUTO_FOCUS = "TemperaturePane"
    BINDINGS = [
        # With priority, so that letters typed right after it already go to the editor.
        Binding("e", "edit", "edit", priority=True, tooltip="Edit the corpus"),
        Binding("space", "pause", "pause", tooltip="Pause or resume the stream"),
        Binding("full_stop", "step", "step", tooltip="Draw one token"),
        Binding("p", "prompt", "prompt", tooltip="Set a prompt"),
        Binding("t", "train", "train", tooltip="Start or stop training word vectors"),
        Binding("slash", "find", "find", tooltip="Find a word in the heatmap"),
        Binding("z", "zoom(1)", "zoom", key_display="z x", tooltip="Zoom the heatmap in"),
        Binding("x", "zoom(-1)", show=False, tooltip="Zoom the heatmap out"),
        Binding("f", "follow", show=False, tooltip="Let the heatmap's cursor follow the stream, or stop it"),
        Binding("greater_than_sign", "speed(1)", show=False, tooltip="Stream faster"),
        Binding("less_than_sign", "speed(-1)", show=False, tooltip="Stream slower"),
        Binding("c", "copy", show=False, tooltip="Copy the selected or newest sentence"),
        Binding("w", "save_stream", show=False, tooltip="Write the stream's sentences to a file"),
        Binding("ctrl+g", "go_to_page", show=False, tooltip="Go to a page of the corpus"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.editor, self.heatmap, self.knob = Editor(), TransitionsPane(), TemperaturePane()
        self.neighbours = NeighboursPane()
        self.stream = StreamPane(self.lab.seed, self.lab.launch.max_tokens)
        self.grid: TransitionGrid | None = None
        self.following = False
        self._prompt = self.lab.launch.prompt
        self._shown: Built | None = None

    def compose_panes(self) -> ComposeResult:
        yield Horizontal(Vertical(self.editor, self.neighbours, id="left"), self.heatmap, id="upper")
        yield Horizontal(self.knob, self.stream, id="lower")

    def on_mount(self) -> None:
        self.follow(("built", "sampling", "noise_seed"), self._show_model)
        self.follow(("built", "status"), self._show_text)
        self.follow(("training_run",), lambda: setattr(self.neighbours, "run", self.lab.training_run))

    def _show_text(self) -> None:
        self.editor.show(self.lab.status, self.lab.built.model.corpus if self.lab.built else None)

    def _show_model(self) -> None:
        built, old, old_grid = self.lab.built, self._shown, self.grid
        self.knob.sampling = self.stream.sampling = self.lab.sampling
        self._shown, self.grid, cursor = built, None, None
        if built and len(built.model.corpus):
            self.grid = TransitionGrid(built.transitions, self.lab.sampling, self.lab.noise_seed)
        if built and built is not old:
            other_text = old is None or old.pages is not built.pages
            if other_text:
                self.heatmap.reset_zoom()
            cursor = self._cursor_in(built, None if other_text else old_grid) if self.grid else None
            self._restart_stream(clear=other_text, notify=other_text)
        placeholder = "The corpus is empty. Press e and type a few sentences." if built else "Reading…"
        self.heatmap.show(self.grid, cursor, placeholder)
        self._show_row()

    def _cursor_in(self, built: Built, old: TransitionGrid | None) -> Cell:
        """On the same words as before, if the user chose them and they are still there."""
        row, column = self.heatmap.cursor
        if old is None or self.heatmap.cursor == old.transitions.first_choice():
            return built.transitions.first_choice()
        return (
            built.transitions.cell_of(old.context(row), old.token(column)) or built.transitions.first_choice()
        )

    def _show_row(self) -> None:
        if self.grid is None:
            self.knob.comparison = None
            return
        row, column = self.heatmap.cursor
        words = self.grid.transitions.model.corpus.vocabulary.words
        name = self.grid.row_label(row)
        self.knob.comparison = Comparison(name, *self.grid.row(row), lambda token: token_label(words[token]))
        self.neighbours.words = (*self.grid.context(row)[-1:], self.grid.token(column))

    def _restart_stream(self, clear: bool = False, notify: bool = True) -> None:
        if self.grid is None:
            self.stream.restart(None, clear=clear)
            return
        model = self.grid.transitions.model
        prompt = model.corpus.prompt(self._prompt)
        if prompt.notice and notify:
            self.lab.tell(prompt.notice)
        self.stream.restart(model, prompt, clear)

    def on_editor_edited(self) -> None:
        self.lab.workbench.edited()

    def on_editor_left(self) -> None:
        self.set_focus(self.knob)

    def on_heatmap_moved(self) -> None:
        self._show_row()

    def on_stream_pane_drew(self, drew: StreamPane.Drew) -> None:
        if self.grid and drew.model is self.grid.transitions.model:
            row = self.grid.transitions.rows.place_of(drew.step.state)  # None after backing off
            column = self.grid.transitions.columns.place_of(drew.step.token)
            cell = None if row is None or column is None else (row, column)
            self.heatmap.light(cell)
            if cell and self.following:
                self.heatmap.move_to(*cell)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "edit" or self.focused is not self.editor

    def action_edit(self) -> None:
        self.set_focus(self.editor)

    def action_pause(self) -> None:
        self.stream.paused = not self.stream.paused

    def action_step(self) -> None:
        self.stream.paused = True
        self.stream.step()

    def action_speed(self, step: int) -> None:
        self.stream.change_speed(step)

    def action_zoom(self, step: int) -> None:
        self.heatmap.zoom(step)

    def action_train(self) -> None:
        self.lab.trainer.toggle()

    def action_follow(self) -> None:
        self.following = not self.following
        self.lab.tell("The cursor follows the stream." if self.following else "The cursor stays put.")

    def action_prompt(self) -> None:
        def use(text: str) -> None:
            self._prompt = text
            self._restart_stream()

        self.ask(
            "Prompt", "Every sentence will begin with this. Leave it empty for none.", self._prompt, str, use
        )

    def action_find(self) -> None:
        def find(text: str) -> Cell:
            if self.grid is None:
                raise TextgenError("The corpus is empty.")
            return self.grid.transitions.find(text)

        def use(cell: Cell) -> None:
            self.following = False
            self.heatmap.move_to(*cell)

        self.ask("Find", "A word, the start of one, or a whole context.", "", find, use)

    def action_go_to_page(self) -> None:
        count = len(self.editor.pages)

        def parse(text: str) -> int:
            if not (text.strip().isdecimal() and len(text) < 12 and 1 <= int(text) <= count):
                raise TextgenError(f"Give a page from 1 to {count:,}.")
            return int(text) - 1

        self.ask("Go to page", f"From 1 to {count:,}.", "", parse, self.editor.turn_to)

    def action_copy(self) -> None:
        if sentence := self.stream.chosen:
            self.app.copy_to_clipboard(sentence.text)
        self.lab.tell(f"Copied: {sentence.text[:200]}" if sentence else "No sentence is finished yet.")

    def action_save_stream(self) -> None:
        text = "".join(f"{sentence.text}\n" for sentence in self.stream.sentences)
        if text:
            self.lab.converse(lambda talk: talk.export("Write the stream to", "sentences.txt", text))
        else:
            self.lab.tell("No sentence is finished yet.")
