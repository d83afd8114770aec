"""The base class of pretrained models: the texts begun so far, and a cache of what follows them."""

import threading
from abc import abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.llm.prefixes import Prefixes
from tui_textgen.engine.llm.scoring import CancelCheck, score_items
from tui_textgen.engine.llm.subwords import SubwordTokenizer
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import PRETRAINED_TOKENS, ReadOptions
from tui_textgen.engine.text.body import read_body
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.vocabulary import SOS

Output = TypeVar("Output")  # what the network gives for one state


class PretrainedModel(LanguageModel, Generic[Output]):
    """A state is a node of a prefix tree. Outputs are cached, so a new temperature costs no forward pass."""

    tokenizer: SubwordTokenizer
    is_slow, cuts_own_items = True, False
    default_max_tokens = PRETRAINED_TOKENS
    cached_outputs = 1024  # two replies, and half as many again for bulk generation

    def __init__(self, name: str, tokenizer: SubwordTokenizer, prefixes: Prefixes) -> None:
        self.name, self.tokenizer, self._prefixes = name, tokenizer, prefixes
        self._outputs: OrderedDict[int, Output] = OrderedDict()
        self._trunk: dict[int, Output] = {}  # of states that a whole batch was in, which the next may be too
        self._lock = threading.Lock()  # never held while the network runs, so the interface never waits

    def __repr__(self) -> str:
        return f"<PretrainedModel {self.name}>"

    @abstractmethod
    def _run(self, states: list[int]) -> list[Output]:
        """The states are distinct, of one depth, and after one prompt. It may be called from any thread."""

    @abstractmethod
    def _rows_of(self, outputs: list[Output]) -> Rows: ...

    @abstractmethod
    def _logp_along(self, texts: list[list[int]], first: int, check: CancelCheck) -> list[Floats]:
        """For each text in the model's own ids: that of every token from `first` on, then that of ending."""

    def score(self, text: Document, reading: ReadOptions, progress: Progress = silent) -> Score:
        return score_items(self.tokenizer, self._logp_along, read_body(text, reading, progress), progress)

    def start(self, prompt: Sequence[int]) -> int:
        """A prompt's context has the tokenizer's opening tokens already."""
        subwords = self.tokenizer.detokenizer
        return self._prefixes.root(tuple(subwords.to_model_ids[list(prompt)].tolist() or subwords.start))

    def advance(self, states: Ints, tokens: Ints) -> Ints:
        own = self.tokenizer.detokenizer.to_model_ids[tokens].tolist()
        return np.array(list(map(self._prefixes.child, states.tolist(), own)), np.int64)

    def context_of(self, state: int) -> list[int]:
        subwords, path = self.tokenizer.detokenizer, self._prefixes.path(state)
        prompt = list(self._prefixes.prompt(state))
        opening = subwords.start if prompt == subwords.start else subwords.opening
        typed = path[len(opening) :] if path[: len(opening)] == opening else path
        return subwords.from_model_ids[typed].tolist() or [SOS]

    def is_ready(self, state: int) -> bool:
        return state in self._outputs

    def rows(self, states: Ints) -> Rows:
        return self._rows_of([self._cached([state])[0] for state in states.tolist()])

    def batch_rows(self, states: Ints) -> Callable[[slice], Rows]:
        distinct, which = np.unique(states, return_inverse=True)
        outputs = (
            self._run(distinct.tolist()) if len(distinct) != 1 else [self._trunk_output(int(distinct[0]))]
        )
        return lambda part: self._rows_of([outputs[index] for index in which[part].tolist()])

    def _cached(self, states: list[int]) -> list[Output]:
        """Those that are not in the cache are run together. The least recently used then make room."""
        found = {state: output for state in states if (output := self._outputs.get(state)) is not None}
        if lacking := [state for state in dict.fromkeys(states) if state not in found]:
            found.update(zip(lacking, self._run(lacking), strict=True))
        with self._lock:
            for state, output in found.items():
                self._outputs[state] = output
                self._outputs.move_to_end(state)
            while len(self._outputs) > self.cached_outputs:
                self._outputs.popitem(last=False)
        return [found[state] for state in states]

    def _trunk_output(self, state: int) -> Output:
        """Cached apart, so that a sweep never takes a row from the screen.

        The deepest go first: a sweep's values all start from the prompt, and part ways later.
        """
        output = self._trunk.get(state, self._outputs.get(state))
        if output is None:
            (output,) = self._run([state])
        depths = self._prefixes.depths
        with self._lock:
            if not depths[state] and state not in self._trunk:  # a new prompt
                self._trunk.clear()
            self._trunk[state] = output
            if len(self._trunk) > self.cached_outputs // 2:
                del self._trunk[max(self._trunk, key=depths.__getitem__)]
        return output
