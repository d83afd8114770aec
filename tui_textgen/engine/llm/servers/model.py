"""A model that a server runs."""

import math
from collections import OrderedDict
from collections.abc import Callable
from threading import Lock

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.llm.model import PretrainedModel
from tui_textgen.engine.llm.prefixes import Prefixes
from tui_textgen.engine.llm.scoring import score_items
from tui_textgen.engine.llm.servers.server import Server
from tui_textgen.engine.llm.subwords import Subwords, SubwordTokenizer
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.remainder import Top, top_rows
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.body import read_body
from tui_textgen.engine.text.document import Document

_Answer = tuple[Top, bool]  # and whether no other token is possible

_CACHED_ANSWERS = 1 << 14  # of under 2 kB each
_IMPOSSIBLE = -9999  # JSON has no −∞, so the servers write this or less
_MAX_TOTAL = 1.01  # they add up in single precision


class ServerModel(PretrainedModel[_Answer]):
    """Answers are small, so many are kept, and texts that begin alike are asked for once in any batch."""

    def __init__(self, server: Server) -> None:
        subwords = Subwords(server, server.size, server.ends)
        name = server.connection.address.name
        super().__init__(name, SubwordTokenizer.of(subwords, server.window), Prefixes())
        self.runtime, self.own_settings = server.runtime, server.settings
        self.top_tokens, self.parameters = server.top_tokens, server.parameters
        self._server, self._answers, self._answers_lock = server, OrderedDict[int, _Answer](), Lock()

    def is_ready(self, state: int) -> bool:
        return state in self._answers

    def rows(self, states: Ints) -> Rows:
        return self._rows_of(self._run(states.tolist()))

    def batch_rows(self, states: Ints) -> Callable[[slice], Rows]:
        answers = self._run(states.tolist())
        return lambda part: self._rows_of(answers[part])

    def max_batch(self, tokens: int) -> int:
        return self._server.max_batch(tokens)

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        return super().row_lengths(states) if listing_all else np.full(len(states), self._server.top_tokens)

    def score(self, text: Document, reading: ReadOptions, progress: Progress = silent) -> Score:
        ends, reports = len(self._server.ends), [("Scoring", 0.0)]

        def report(activity: str, done: float) -> None:
            reports[0] = activity, done
            progress(activity, done)

        def along(text: list[int], first: int) -> Floats:
            given = []
            with self._server.connection.reading():
                for value in self._server.logp_along(text, first):
                    progress(*reports[0])  # each may have taken a request, so it can be cancelled here
                    given.append(value)
                logp = _checked(given)
            return np.append(logp[:-ends], np.logaddexp.reduce(logp[-ends:]))

        def logp_along(texts: list[list[int]], first: int) -> list[Floats]:
            return [along(text, first) for text in texts]

        return score_items(self.tokenizer, logp_along, read_body(text, reading, progress), report)

    def _run(self, states: list[int]) -> list[_Answer]:
        """The states may be any. No lock is held during a request, so the interface never waits for one."""
        answers = {state: answer for state in states if (answer := self._answers.get(state))}
        lacking = [state for state in dict.fromkeys(states) if state not in answers]
        if lacking:
            with self._server.connection.reading():
                tops = self._server.likeliest(list(map(self._prefixes.path, lacking)))
                answers.update(zip(lacking, map(self._in_our_ids, tops), strict=True))
        with self._answers_lock:
            for state, answer in answers.items():
                self._answers[state] = answer
                self._answers.move_to_end(state)
            while len(self._answers) > _CACHED_ANSWERS:
                self._answers.popitem(last=False)
        return [answers[state] for state in states]

    def _rows_of(self, outputs: list[_Answer]) -> Rows:
        tops, is_whole = zip(*outputs, strict=True)
        return top_rows(tops, len(self.tokenizer.vocabulary), is_whole, self.tokenizer.detokenizer.our_ends)

    def _in_our_ids(self, top: dict[int, float]) -> _Answer:
        logp = _checked(list(top.values()))
        if min(top) < 0 or not 0 < np.exp(logp).sum() <= _MAX_TOTAL:
            raise ValueError
        tokens = self.tokenizer.detokenizer.from_model_ids[list(top)]
        order = np.argsort(tokens)
        order = order[logp[order] > -math.inf]
        return (tokens[order], logp[order]), len(order) < len(top) or len(top) == self._server.size


def _checked(values: list[float]) -> Floats:
    logp = np.array(values, float)
    if not (logp <= math.log(_MAX_TOTAL)).all():
        raise ValueError
    return np.where(logp > _IMPOSSIBLE, np.minimum(logp, 0), -math.inf)
