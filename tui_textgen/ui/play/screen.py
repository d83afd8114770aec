"""The Play screen: four panes, and those that can take the place of the upper two."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import parse_setting
from tui_textgen.engine.sampling.comparison import Comparison
from tui_textgen.engine.sampling.stage import Needs
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.session.events import ModelChanged, StateChanged, StatusChanged, StreamChanged, TokenSampled
from tui_textgen.session.items import StreamItem
from tui_textgen.session.session import EXPERIMENTS, Session
from tui_textgen.ui.dialog_runner import ask
from tui_textgen.ui.keys import is_typing
from tui_textgen.ui.play.panes.editor import Editor
from tui_textgen.ui.play.panes.model_heatmap import ModelHeatmap
from tui_textgen.ui.play.panes.neighbours import NeighboursPane
from tui_textgen.ui.play.panes.stream import StreamPane
from tui_textgen.ui.play.panes.transitions import context_label
from tui_textgen.ui.screen import SessionScreen
from tui_textgen.ui.widgets.temperature import TemperaturePane

if TYPE_CHECKING:
    from tui_textgen.ui.play.extra_panes import ExtraPanes

_NOT_FOR_A_PROMPT = "context", "train", "prompt", "zoom", "zoom in, out", "follow", "save", "source"


class PlayScreen(SessionScreen):
    AUTO_FOCUS = "TemperaturePane"
    BINDINGS = [
        # With priority, so that letters typed right after it already go to the editor.
        Binding("e", "edit", "edit", priority=True, tooltip="Edit the corpus"),
        Binding("space", "pause", "pause", tooltip="Pause or resume the stream"),
        Binding("full_stop", "step", "step", tooltip="Sample one token"),
        Binding("p", "prompt", "prompt", tooltip="Set a prompt"),
        Binding("a", "answer", "answer", priority=True, tooltip="Keep a chat's reply, and answer it"),
        Binding("d", "show_tokens", show=False, tooltip="Show the tokens that are sent to the model"),
        Binding("t", "train", "train", tooltip="Start or stop training word vectors"),
        Binding("slash", "find", "find", tooltip="Find a word in the heatmap"),
        Binding("z", "zoom(1)", "zoom", key_display="z x", tooltip="Zoom the heatmap in"),
        Binding("x", "zoom(-1)", show=False, tooltip="Zoom the heatmap out"),
        Binding("f", "follow", show=False, tooltip="Let the heatmap's cursor follow the stream, or stop it"),
        Binding("greater_than_sign", "speed(1)", show=False, tooltip="Stream faster"),
        Binding("less_than_sign", "speed(-1)", show=False, tooltip="Stream slower"),
        Binding("c", "copy_sentence", show=False, tooltip="Copy the selected or newest sentence"),
        Binding(
            "asterisk", "favourite", show=False, tooltip="Keep the selected or newest sentence as a favourite"
        ),
        Binding("w", "save_stream", show=False, tooltip="Write the stream, or the favourites, to a file"),
        Binding("k", "chain", "chain", tooltip="The sampler chain: top-k, top-p, penalties and the rest"),
        Binding("i", "steer", "steer", tooltip="Steer the sentence: inspect and pick its tokens"),
        Binding("v", "pin", "compare", tooltip="Pin these settings to compare against, or unpin them"),
        Binding("s", "sweep", "sweep", tooltip="Sweep a setting, to find a good value"),
        Binding(
            "n", "constraints", show=False, tooltip="Ask for passages, lines, new or unique text, or words"
        ),
        Binding("l", "score", show=False, priority=True, tooltip="Score a sentence's likelihood"),
        Binding("j", "jump", show=False, tooltip="Jump to the sentence's longest copied run in the corpus"),
        Binding("y", "copy_command", show=False, tooltip="Copy the command that generates these sentences"),
        Binding("escape", "close_views", show=False, tooltip="Back to the four panes"),
        Binding("ctrl+g", "go_to_page", show=False, tooltip="Go to a page of the corpus"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.editor, self.neighbours = Editor(session), NeighboursPane(session)
        self.heatmap = ModelHeatmap(session)
        self.temperature, self.stream = TemperaturePane(session), StreamPane(session)
        self._extra: ExtraPanes | None = None
        self._on_stream = False  # the bars show the stream's next token, not the heatmap's row

    def compose_panes(self) -> ComposeResult:
        yield Horizontal(Vertical(self.editor, self.neighbours, id="left"), self.heatmap, id="upper")
        yield Horizontal(self.temperature, self.stream, id="lower")

    def keyless_commands(self) -> dict[str, Callable[[], object]]:
        experiments = {
            f"The article's experiment: {name}": partial(self._experiment, name) for name in EXPERIMENTS
        }
        return {
            "Load a runtime's default settings, or the model's own": self._load_defaults,
            "Export the settings, for llama.cpp, Ollama, vLLM or transformers": self._export_settings,
            "Turn the chat template off or on": partial(self._rewrite_prompt, self.session.toggle_chat),
            "Set the longest text, in tokens": self._ask_max_tokens,
            **experiments,
            **super().keyless_commands(),
        }

    def on_mount(self) -> None:
        events = self.session.events
        events.subscribe(ModelChanged, self._follow_model)
        events.subscribe(StateChanged, self._follow_state)
        events.subscribe(TokenSampled, self._follow_stream)
        events.follow(partial(self._follow_stream, TokenSampled(None)), StreamChanged)
        events.follow(self._follow_status, StatusChanged)
        self.heatmap.show_model()

    def _follow_model(self, change: ModelChanged) -> None:
        if change.other_text:
            self.heatmap.reset_zoom()
            self.heatmap.show(None)
            self.key_bar.hidden = _NOT_FOR_A_PROMPT if self.heatmap.shows_candidates else ()
            self.refresh_bindings()
        self.set_class(self.session.document.is_chat, "-chat")  # a reply needs more room than a sentence
        self.heatmap.show_model()
        self._show_row()

    def _follow_status(self) -> None:
        if self.session.snapshot is None:  # until there is a model, the heatmap shows the progress
            self.heatmap.show_model()

    def _follow_state(self, change: StateChanged) -> None:
        if (change.old.chain, change.old.noise) != (change.new.chain, change.new.noise):
            self.heatmap.show_model()
            self._show_row()

    def _follow_stream(self, sampled: TokenSampled) -> None:
        self.heatmap.show_step(sampled.step)
        if self._on_stream or self.heatmap.shows_candidates:
            self._show_row()

    def _show_row(self) -> None:
        session, grid, cursor = self.session, self.heatmap.grid, self.heatmap.cursor
        row = grid.row(cursor[0]) if grid else None
        if grid and not row and cursor[0]:  # the stream can stay a step ahead of a slow model
            row = grid.row(cursor[0] - 1)
        if row or not grid:  # while a slow model is at work, the last row stays
            session.select_row(row)
        row, live = session.selected_row, session.stream.live
        if self._on_stream and live and not live.finished and not self.heatmap.shows_candidates:
            words = live.model.tokenizer.vocabulary.words
            row = Comparison(context_label(live.model, live.state), live.stages(session.state.chain), words)
        self.temperature.comparison, self.neighbours.words = row, grid.words_at(cursor) if grid else ()
        if self._extra:
            self._extra.stages.comparison, self._extra.chain.word = row, "".join(self.neighbours.words[-1:])

    def on_heatmap_moved(self) -> None:
        self._on_stream = False
        if self.heatmap.shows_candidates:  # or the row would soon be gone
            self.session.stream.pause()
        self._show_row()

    async def on_stream_pane_opened(self, opened: StreamPane.Opened) -> None:
        await self.action_steer(opened.item)

    def on_steer_pane_steered(self) -> None:
        self._on_stream = True
        self._show_row()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "answer" and not self.session.document.is_chat:
            return False
        return action not in ("edit", "score", "answer") or not is_typing(self)

    def action_edit(self) -> None:
        if self.editor.read_only:
            self.session.document.may_change()
        self._bring_forward(self.editor)
        self.set_focus(self.editor)

    def action_answer(self) -> None:
        self._rewrite_prompt(lambda: self.session.chat_with(self.stream.chosen))

    def _rewrite_prompt(self, new_text: Callable[[], str]) -> None:
        try:
            self.editor.rewrite(new_text())
        except TextgenError as error:
            self.session.tell(error.message)
        else:
            self.action_edit()

    def action_show_tokens(self) -> None:
        from tui_textgen.ui.dialogs.text import TokensDialog

        if model := self.session.stream.model:
            self.app.push_screen(TokensDialog(model.tokenizer.sent(self.session.stream.prompt)))
        else:
            self.session.tell(self.session.stream.problem or "There is no model yet.")

    def action_leave_field(self) -> None:
        self.set_focus(self.temperature)

    def action_pause(self) -> None:
        self._on_stream = False
        self.session.toggle_pause()
        self._show_row()

    def action_step(self) -> None:
        self._on_stream = True
        self.session.stream.pause()
        self.session.stream.step()

    def action_speed(self, step: int) -> None:
        self.stream.change_speed(step)

    def action_zoom(self, step: int) -> None:
        self.heatmap.zoom(step)

    def action_train(self) -> None:
        self.session.toggle_vector_training()

    def action_pin(self) -> None:
        self.session.toggle_pin()

    def action_refresh_noise(self) -> None:
        super().action_refresh_noise()
        if Needs.RANDOMNESS not in self.session.state.chain.needs:
            self.session.tell("No sampler that is on has noise. Press m to choose Gumbel.")

    def action_follow(self) -> None:
        self.heatmap.follows_stream = follows = not self.heatmap.follows_stream
        self.session.tell("The cursor follows the stream." if follows else "The cursor stays put.")

    def action_constraints(self) -> None:
        self.dialogs(lambda files: files.change_constraints())

    def action_prompt(self) -> None:
        session, about = self.session, "Every sentence will begin with this. Leave it empty for none."

        def use(text: str) -> None:
            session.update(replace(session.state, prompt=text))

        if session.document.is_prompt:
            self.action_edit()
        else:
            ask(self.app, "Prompt", about, session.state.prompt, use)

    def _load_defaults(self) -> None:
        from tui_textgen.ui.dialogs.runtimes import load_defaults

        self.dialogs(lambda _: load_defaults(self.app, self.session))

    def _export_settings(self) -> None:
        from tui_textgen.ui.dialogs.runtimes import export_settings

        self.dialogs(lambda files: export_settings(self.app, self.session, files.export))

    def _ask_max_tokens(self) -> None:
        session, about = self.session, "A text is cut after this many tokens. Leave it empty for the default."

        def use(text: str) -> None:
            session.set_max_tokens(parse_setting(text, None))

        ask(self.app, "Longest text", about, str(session.state.max_tokens or ""), use)

    def action_find(self) -> None:
        def use(text: str) -> None:
            if self.heatmap.grid is None:
                raise TextgenError("The corpus is empty.")
            cell = self.heatmap.grid.find(text)
            self.heatmap.follows_stream = False
            if self._extra and not self._extra.stages.display:
                self._bring_forward(self.heatmap)
            self.heatmap.move_to(*cell)

        ask(self.app, "Find", "A word, the start of one, or a whole context.", "", use)

    def action_go_to_page(self) -> None:
        count = len(self.editor.pages)

        def use(text: str) -> None:
            if not (text.strip().isdecimal() and len(text) < 12 and 1 <= int(text) <= count):
                raise TextgenError(f"Give a page from 1 to {count:,}.")
            self.editor.turn_to(int(text) - 1)

        ask(self.app, "Go to page", f"From 1 to {count:,}.", "", use)

    def action_jump(self) -> None:
        def reveal(page: int, start: int, end: int) -> None:
            self._bring_forward(self.editor)
            self.editor.reveal(page, start, end)

        self.session.find_copied_run(self.stream.chosen, reveal)

    def action_copy_sentence(self) -> None:
        if sentence := self.stream.chosen and self.stream.chosen.sentence:
            self.app.copy_to_clipboard(printable(sentence.text))
        self.session.tell(f"Copied: {sentence.text[:200]}" if sentence else "No sentence is finished yet.")

    def action_favourite(self) -> None:
        if item := self.stream.chosen:
            self.session.stream.history.toggle_favourite(item)
        else:
            self.session.tell("No sentence is finished yet.")

    def action_save_stream(self) -> None:
        if self.session.stream.history.items or self.session.stream.history.favourites:
            self.dialogs(lambda files: files.save_stream())
        else:
            self.session.tell("No sentence is finished yet.")

    def action_copy_command(self) -> None:
        try:
            self.app.copy_to_clipboard(command := self.session.generate_command())
            self.session.tell(f"Copied, and printed when you quit:\n{command}")
        except TextgenError as error:
            self.session.warn(error)

    async def action_chain(self) -> None:
        extra = await self._extra_panes()
        if not extra.chain.display:
            extra.chain.choose_what_is_on()
        extra.bring_forward(extra.chain, self.heatmap if extra.stages.display else extra.stages)
        self.set_focus(extra.chain)

    async def action_steer(self, item: StreamItem | None = None) -> None:
        stream = self.session.stream
        item = item or (self.stream.chosen if stream.is_resting else self.stream.selected)
        extra = await self._extra_panes()
        self._on_stream = item is None
        stream.pause()
        extra.steer.show(item)
        extra.bring_forward(extra.steer)
        self.set_focus(extra.steer)
        self._show_row()

    async def action_sweep(self) -> None:
        extra = await self._extra_panes()
        extra.bring_forward(self.heatmap if extra.sweep.display else extra.sweep)
        self.set_focus(extra.sweep if extra.sweep.display else self.temperature)

    async def action_score(self) -> None:
        extra = await self._extra_panes()
        extra.bring_forward(extra.score)
        self.set_focus(extra.score.field)

    def action_close_views(self) -> None:
        self._bring_forward(self.editor, self.heatmap)
        self.set_focus(self.temperature)

    def _experiment(self, name: str) -> None:
        def start() -> None:
            self.action_close_views()
            self.session.run_experiment(name)

        self.dialogs(lambda files: files.leave_for(start))

    def _bring_forward(self, *panes: Widget) -> None:
        if self._extra:
            self._extra.bring_forward(*panes)

    async def _extra_panes(self) -> "ExtraPanes":
        if self._extra is None:
            from tui_textgen.ui.play.extra_panes import ExtraPanes

            extra = ExtraPanes(self.session, self.editor, self.heatmap)
            for first, *others in extra.places:
                await self.mount_all(others, after=first)
            self._extra = extra
            self._show_row()
        return self._extra
