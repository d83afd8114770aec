"""A translation or a caption, step by step, under the present settings."""

from functools import cached_property

import numpy as np

from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.comparison import Comparison
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.sampling.noise import seed_keys, subkeys
from tui_textgen.engine.sampling.stage import Memory, Needs, StepContext
from tui_textgen.engine.text.vocabulary import EOS
from tui_textgen.session.analyses import Decoded
from tui_textgen.ui.widgets.canvas import token_label


class Playback:
    def __init__(self, decoded: Decoded, decoding: DecodingOptions) -> None:
        self.decoded, self.decoding = decoded, decoding
        outputs = enumerate(decoded.outputs)
        self._steps = [(number, step) for number, output in outputs for step in range(len(output.ids))]

    def __len__(self) -> int:
        return len(self._steps)

    def comparison(self, place: int) -> Comparison:
        """The distribution that a step's token was chosen from."""
        number, step = self._steps[place]
        output, chain = self.decoded.outputs[number], self.decoding.chain or Chain()
        decoded, keys = self.decoded, seed_keys(self.decoding.seed or 0, np.array([number]))
        memory: Memory = {}
        for at in range(0 if Needs.MEMORY in chain.needs else step, step + 1):
            history = output.ids[None, :at]
            context = StepContext(
                decoded.token_of, subkeys(keys, at), history, 0, memory, decoded.detokenizer
            )
            stages = chain.run(decoded.rows[place - step + at], context)
            memory = chain.accept(memory, stages[-1][1].logp[output.ids[at : at + 1]])
        name = " ".join(map(token_label, output.tokens[max(0, step - 3) : step])) or "[SoS]"
        return Comparison(name, stages, decoded.words)

    @cached_property
    def pieces(self) -> list[tuple[str, float | None]]:
        """The text that each step adds, with the network's log-probability for it."""
        pieces: list[tuple[str, float | None]] = []
        for (number, step), rows in zip(self._steps, self.decoded.rows, strict=True):
            output = self.decoded.outputs[number]
            cut = step + 1 == len(output.ids) and output.ids[step] != EOS
            text = " " * (step == 0) + output.pieces[step] + " …" * bool(cut)
            pieces.append((text, float(rows.logp[output.ids[step]])))
        return pieces
