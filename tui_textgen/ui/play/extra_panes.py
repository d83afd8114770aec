"""The panes that take turns with the editor and the heatmap. They load on first use."""

from textual.widget import Widget

from tui_textgen.session.session import Session
from tui_textgen.ui.play.panes.chain import ChainPane
from tui_textgen.ui.play.panes.score import ScorePane
from tui_textgen.ui.play.panes.stages import StagesPane
from tui_textgen.ui.play.panes.steer import SteerPane
from tui_textgen.ui.play.panes.sweep import SweepPane


class ExtraPanes:
    def __init__(self, session: Session, editor: Widget, heatmap: Widget) -> None:
        self.chain, self.stages, self.steer = ChainPane(session), StagesPane(), SteerPane(session)
        self.sweep, self.score = SweepPane(session), ScorePane(session)
        self.places = [editor, self.chain], [heatmap, self.stages, self.steer, self.sweep, self.score]
        self.bring_forward(editor, heatmap)

    def bring_forward(self, *chosen: Widget) -> None:
        """Show each of these, and hide the others of its place."""
        for panes in self.places:
            for pane in panes if set(chosen) & set(panes) else ():
                pane.display = pane in chosen
        self.sweep.keep_current()
