"""One sentence, a token at a time, so that the settings or the user can change how it goes on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat

import numpy as np

from tui_textgen.engine.arrays import Ints, Keys
from tui_textgen.engine.sampling.batch import SampleBatch, Sentence
from tui_textgen.engine.sampling.categorical import sample_rows
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.comparison import likeliest
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys, subkeys
from tui_textgen.engine.sampling.passage import Passage
from tui_textgen.engine.sampling.remainder import is_exact
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.sampler import before_and_after
from tui_textgen.engine.sampling.stage import Memory, StepContext
from tui_textgen.engine.settings import MAX_TOKENS
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.vocabulary import EOS, UNKNOWN

_ALTERNATIVES = 8


@dataclass(frozen=True, slots=True)
class Option:
    """A token that could come next, with its log-probability before and after the chain."""

    token: int
    word: str
    before: float
    after: float
    is_exact: bool = True  # False where `after` depends on tokens that the model does not give


@dataclass(frozen=True, slots=True)
class Step:
    state: int  # the one that the token was sampled in
    table_state: int  # the same, as the model's table knows it
    taken: Option
    alternatives: tuple[Option, ...]  # the likeliest, under the settings of that moment
    by_hand: bool
    memory: Memory = field(default_factory=dict, compare=False)  # the stages', once the token was taken


@dataclass(frozen=True, eq=False, repr=False)
class PartialSequence:
    """Sentence `number` so far. Under fixed settings it becomes what `generate` gives for that number."""

    model: LanguageModel
    prompt: Prompt
    seed: int
    number: int
    max_tokens: int = MAX_TOKENS
    steps: tuple[Step, ...] = ()
    passage: Passage | None = None

    @cached_property
    def ended(self) -> bool:
        if self.passage and (self.passage.joins_items or self._left <= 0):
            return self._left <= 0
        return bool(self.steps) and self.steps[-1].taken.token == EOS

    @property
    def finished(self) -> bool:
        return self.ended or len(self.steps) >= self.prompt.limit(self.max_tokens)

    @cached_property
    def state(self) -> int:
        if not self.steps:
            return self.model.start(self.prompt.context)
        last = self.steps[-1]
        if last.taken.token == EOS and not self.ended:
            return int(self.model.next_item(np.array([last.state]), np.array([self._left == 1]))[0])
        return int(self.model.advance(np.array([last.state]), np.array([last.taken.token]))[0])

    @property
    def is_ready(self) -> bool:
        """Whether its next step can be computed within a frame."""
        return self.finished or self.model.is_ready(self.state)

    def stages(self, chain: Chain) -> list[tuple[str, Rows]]:
        """The next token's distribution, on its way through the chain."""
        states = np.array([self.state])
        stages = self.model.run_chain(chain, self.model.rows(states), self._context)
        conditioned = self.model.condition(states, stages[-1][1])  # required words add a last stage
        return stages if conditioned is None else [*stages, ("condition", conditioned)]

    def options(self, chain: Chain, top: int) -> tuple[Option, ...]:
        return self._options(*self._before_and_after(chain), top)

    def step(self, chain: Chain, token: int | None = None) -> "PartialSequence":
        """Sample the next token, or take the one given."""
        before, after = self._before_and_after(chain)
        row = np.array([0])
        tokens = sample_rows(after, row, self._keys)[1] if token is None else np.array([token])
        taken, q, p = int(tokens[0]), before.logp_of(row, tokens), after.logp[after.entries_of(row, tokens)]
        word = self.model.tokenizer.vocabulary.words[taken]
        option = Option(taken, word, float(q[0]), float(p[0]), is_exact(after))
        alternatives = self._options(before, after, _ALTERNATIVES)
        by_hand, memory = token is not None, chain.accept(self._memory, p)
        step = Step(self.state, self.model.table_state(self.state), option, alternatives, by_hand, memory)
        return replace(self, steps=(*self.steps, step))

    def sentence(self) -> Sentence:
        return self.batch.sentences()[0]

    def pieces(self) -> list[tuple[str, float | None]]:
        """The text in pieces, each with its token's log-probability; the prompt has none."""
        items, texts = self.batch.items()[0], list[str]()
        for place in range(len(items)):
            item, prompt = items.chosen(np.array([place])), NO_PROMPT if place else self.prompt
            *own, ending = self.model.tokenizer.detokenizer.pieces(item.ids, item.offsets, item.ended, prompt)
            texts += own
            if self.passage and place + 1 < len(items):
                texts.append(ending[:-1] + self.passage.separator)
        logps = [*[None] * len(self.prompt.ids), *(step.taken.after for step in self.steps), None]
        return list(zip([*texts, ending[:-1]] if self.finished else texts, logps, strict=False))

    @property
    def _left(self) -> int:
        """How many sentences or lines the passage still lacks."""
        assert self.passage
        return self.passage.count - int(self.passage.ends[[step.taken.token for step in self.steps]].sum())

    def _before_and_after(self, chain: Chain) -> tuple[Rows, Rows]:
        model, states = self.model, np.array([self.state])
        before, after = before_and_after(model, states, model.rows(states), chain, self._context)
        return before.with_ends_joined(), after.with_entries_of(before)

    @property
    def _context(self) -> StepContext:
        known = len(self.prompt.history)
        history = np.concatenate([np.array(self.prompt.preamble, np.int32), self._ids])
        history[known:][history[known:] == EOS] = UNKNOWN
        return StepContext.of(self.model.tokenizer, self._keys, history[None], known, self._memory)

    @property
    def _memory(self) -> Memory:
        return self.steps[-1].memory if self.steps else {}

    @property
    def _keys(self) -> Keys:
        return subkeys(seed_keys(self.seed, np.array([self.number])), len(self.steps))

    @property
    def _ids(self) -> Ints:
        sampled = [step.taken.token for step in self.steps]
        if self.ended and sampled[-1] == EOS:
            sampled.pop()
        return np.array([*self.prompt.ids, *sampled], np.int32)

    def _options(self, before: Rows, after: Rows, top: int) -> tuple[Option, ...]:
        words = self.model.tokenizer.vocabulary.words
        tokens, q, p = (column.tolist() for column in likeliest(before, after, top))
        return tuple(map(Option, tokens, [words[token] for token in tokens], q, p, repeat(is_exact(after))))

    @cached_property
    def batch(self) -> SampleBatch:
        after = before = 0.0
        for step in self.steps:  # added in order, as `generate` does: `sum` would round differently
            after, before = after + step.taken.after, before + step.taken.before
        ids, numbers, ended = self._ids, np.array([self.number]), np.array([self.ended])
        columns = numbers, ended, np.array([after]), np.array([before])
        return SampleBatch(self.model, self.prompt, ids, np.array([0, len(ids)]), *columns, self.passage)
