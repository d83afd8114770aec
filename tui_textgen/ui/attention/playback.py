"""An answer, step by step, under the present settings."""

from functools import cached_property

import numpy as np

from tui_textgen.engine.sampling.chain import Chain, Used
from tui_textgen.engine.sampling.noise import seed_keys, subkeys
from tui_textgen.engine.settings import Decoding, Sampling
from tui_textgen.engine.text.vocabulary import EOS
from tui_textgen.ui.attention.studio import Answer
from tui_textgen.ui.widgets.bars import Comparison
from tui_textgen.ui.widgets.canvas import token_label


class Playback:
    def __init__(self, answer: Answer, decoding: Decoding) -> None:
        self.answer, self.decoding = answer, decoding
        self._steps = [
            (number, step) for number, output in enumerate(answer.outputs) for step in range(len(output.ids))
        ]

    def __len__(self) -> int:
        return len(self._steps)

    def comparison(self, place: int) -> Comparison:
        """The distribution that a step's token was chosen from."""
        number, step = self._steps[place]
        output, chain = (
            self.answer.outputs[number],
            Chain(self.decoding.sampling or Sampling(), self.answer.token_of),
        )
        keys = subkeys(seed_keys(self.decoding.seed or 0, np.array([number])), step)
        stages = list(chain.stages(self.answer.rows[place], keys, Used.of(output.ids[None, :step])))
        name = " ".join(map(token_label, output.tokens[max(0, step - 3) : step])) or "[SoS]"
        return Comparison(name, stages, self.answer.words)

    @cached_property
    def pieces(self) -> list[tuple[str, float | None]]:
        """The text that each step adds, with the network's log-probability for it."""
        pieces: list[tuple[str, float | None]] = []
        for (number, step), rows in zip(self._steps, self.answer.rows, strict=True):
            output = self.answer.outputs[number]
            cut = step + 1 == len(output.ids) and output.ids[step] != EOS
            text = " " * (step == 0) + output.pieces[step] + " …" * bool(cut)
            pieces.append((text, float(rows.logp[output.ids[step]])))
        return pieces
