"""A model that gives only its five likeliest tokens, as a server would. It has no corpus and no table."""

import numpy as np

import tui_textgen as tt
from tui_textgen.engine.registry import ModelKind
from tui_textgen.engine.sampling.comparison import likeliest
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.remainder import top_rows


class TopFive(LanguageModel):
    top_tokens = 5

    def __init__(self, name):
        self._whole = tt.NgramModel(tt.read(name), 1)
        self.tokenizer = self._whole.tokenizer

    def start(self, prompt):
        return self._whole.start(prompt)

    def advance(self, states, tokens):
        return self._whole.advance(states, tokens)

    def context_of(self, state):
        return self._whole.context_of(state)

    def rows(self, states):
        tops = [likeliest(row, row, 5) for row in map(self._whole.rows, states[:, None])]
        known = [(np.sort(top), logp[np.argsort(top)]) for top, logp, _ in tops]
        return top_rows(known, len(self.tokenizer.vocabulary), [len(top) < 5 for top, _ in known])


KIND = ModelKind(lambda name, progress: TopFive(name), prefix="top5:")
