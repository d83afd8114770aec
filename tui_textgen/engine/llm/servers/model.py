"""A model that a server runs."""

import math
from collections.abc import Callable

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.llm.model import PretrainedModel
from tui_textgen.engine.llm.prefixes import Prefixes
from tui_textgen.engine.llm.scoring import CancelCheck
from tui_textgen.engine.llm.servers.server import Server
from tui_textgen.engine.llm.subwords import Subwords, SubwordTokenizer
from tui_textgen.engine.sampling.remainder import Top, top_rows
from tui_textgen.engine.sampling.rows import Rows

_Answer = tuple[Top, bool]  # and whether no other token is possible

_IMPOSSIBLE = -9999  # JSON has no −∞, so the servers write this or less
_MAX_TOTAL = 1.01  # they add up in single precision


class ServerModel(PretrainedModel[_Answer]):
    """Answers are small, so many are kept, and texts that begin alike are asked for once in any batch."""

    cached_outputs = 1 << 14  # of under 2 kB each

    def __init__(self, server: Server) -> None:
        subwords = Subwords(server, server.size, server.ends)
        name = server.connection.address.name
        super().__init__(name, SubwordTokenizer.of(subwords, server.window), Prefixes())
        self.runtime, self.own_settings = server.runtime, server.settings
        self.top_tokens, self.parameters = server.top_tokens, server.parameters
        self._server = server

    def rows(self, states: Ints) -> Rows:
        return self._rows_of(self._cached(states.tolist()))

    def batch_rows(self, states: Ints) -> Callable[[slice], Rows]:
        answers = self._cached(states.tolist())
        return lambda part: self._rows_of(answers[part])

    def max_batch(self, tokens: int) -> int:
        return self._server.max_batch(tokens)

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        return super().row_lengths(states) if listing_all else np.full(len(states), self._server.top_tokens)

    def _logp_along(self, texts: list[list[int]], first: int, check: CancelCheck) -> list[Floats]:
        ends, results = len(self._server.ends), []
        for text in texts:
            given = []
            with self._server.connection.reading():
                for value in self._server.logp_along(text, first):
                    check()  # each may have taken a request
                    given.append(value)
                logp = _checked(given)
            results.append(np.append(logp[:-ends], np.logaddexp.reduce(logp[-ends:])))
        return results

    def _run(self, states: list[int]) -> list[_Answer]:
        """A server takes states of any depth and prompt together."""
        with self._server.connection.reading():
            tops = self._server.likeliest(list(map(self._prefixes.path, states)))
            return [self._in_our_ids(top) for _, top in zip(states, tops, strict=True)]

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
