"""The four experiments of Yuji Okamoto's article on sharpening and smoothing probabilities."""

from typing import TYPE_CHECKING

from tui_textgen.engine.settings import Constraints, Counting, Reading, Sampling

if TYPE_CHECKING:
    from tui_textgen.ui.play.screen import PlayScreen

EXPERIMENTS = {
    "plain": Sampling(),
    "freezing at 0.1": Sampling(0.1),
    "freezing at 2": Sampling(2),
    "thermal at 1": Sampling(1, "thermal"),
}


def set_up(screen: "PlayScreen", name: str) -> None:
    """On `pen`, beside the plain model, with every other setting at its default."""
    lab = screen.lab
    lab.workbench.counting, screen.prompt_text = Counting(), ""
    lab.sampling, lab.constraints = EXPERIMENTS[name], Constraints()
    screen.stream.feed.pin(None if name == "plain" else Sampling())
    screen.stream.paused = False
    screen.action_close_views()
    lab.workbench.open(("pen",), Reading())
