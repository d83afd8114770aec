"""Telling which sampled sentences satisfy the constraints, and what to change when none does."""

import math
import re
from collections import Counter
from collections.abc import Callable, Set

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints
from tui_textgen.engine.errors import ExhaustedError, TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.sampling.batch import SampleBatch
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.stage import Needs
from tui_textgen.engine.settings import option_name

_NEED_AN_END = "min_tokens", "max_chars", "contains", "ends_with"
_STOP_IN_NUMBER = re.compile(r"\d\.$")
_VARY = "--context, raise the temperature, smooth more, or use more text, so that sentences cross over."
_ADVICE = {
    "whole": ("were cut short", "Raise --max-tokens, or change the temperature."),
    "min_tokens": ("were too short", "Lower --min-tokens, or give a corpus a shorter --context."),
    "max_chars": ("were too long", "Raise --max-chars."),
    "novel": ("were copied from the corpus", f"Lower {_VARY}"),
    "max_overlap": ("copied too long a run", f"Raise --max-overlap. Or: lower {_VARY}"),
    "sentences": ("had another number of sentences", "Change --sentences, or the temperature."),
    "lines": ("had another number of lines", "Change --lines, or the temperature."),
    "empty": ("had an empty sentence", "Change the temperature, or give a corpus a longer --context."),
    "unique": ("had been given already", "Raise the temperature, or give a corpus a shorter --context."),
    "words": ("missed the required words", "Loosen the filters, or raise the temperature."),
}


class ConstraintFilter:
    def __init__(self, model: LanguageModel, request: Request, given: Set[str] = frozenset()) -> None:
        """`given` are texts that `--unique` must not repeat."""
        constraints, prompt, max_tokens = request.constraints, request.prompt, request.max_tokens
        self._tokenizer, self._corpus, self._constraints = model.tokenizer, model.corpus, constraints
        self._failures: Counter[str] = Counter()
        self._given, self._seen = given, set[str]()
        self._seen_mass = 0.0  # the probability of all of `_seen` together
        self._is_random = Needs.RANDOMNESS in request.chain.needs
        self._checks_length = not (request.passage and request.passage.joins_items) and (
            model.tokenizer.is_endless or model.tokenizer.layout.split in ("stanzas", "paragraphs")
        )
        if (constraints.novel or constraints.max_overlap) and model.corpus is None:
            raise TextgenError(
                "This model holds no text to compare with, as no ARPA file or pretrained model does. "
                "For --novel and --max-overlap, use a corpus or an .npz."
            )
        if model.tokenizer.layout.split == "none" and not request.passage:
            for name in filter(vars(constraints).get, _NEED_AN_END):
                raise TextgenError(
                    f"A running text has no end, so {option_name(name)} needs --sentences or --lines."
                )
        if (constraints.min_tokens or 0) >= max_tokens + len(prompt.ids):
            raise TextgenError(f"--min-tokens must be below --max-tokens, which is {max_tokens}.")
        if len(prompt.text) > (constraints.max_chars or len(prompt.text)):
            raise TextgenError("The prompt alone is longer than --max-chars.")
        # A token is at least a character, but for the odd quote that is dropped.
        self.max_steps = min(prompt.limit(max_tokens), (constraints.max_chars or max_tokens) + 10)
        self._contains = model.tokenizer.phrase(constraints.contains)
        self._ending = model.tokenizer.phrase(constraints.ends_with)

    def passing(self, batch: SampleBatch) -> Ints:
        """The places of the sentences that satisfy everything. The cheap tests come first."""
        wanted = self._constraints
        needs_whole = any(map(vars(wanted).get, (*_NEED_AN_END, "sentences", "lines")))
        tests: list[tuple[str, object, Callable[[SampleBatch], Bools]]] = [
            ("max_chars" if wanted.max_chars else "whole", needs_whole, lambda some: some.ended),
            ("min_tokens", wanted.min_tokens, lambda some: np.diff(some.offsets) >= (wanted.min_tokens or 0)),
            ("empty", batch.passage and batch.passage.joins_items, self._has_no_empty_item),
            ("words", self._contains or self._ending, self._has_words),
            ("max_chars", wanted.max_chars, self._is_within_max_chars),
            ("lines", wanted.lines and self._checks_length, self._has_lines),
            ("sentences", wanted.sentences and self._checks_length, self._has_sentences),
            ("novel", wanted.novel, SampleBatch.are_novel),
            ("max_overlap", wanted.max_overlap, self._is_within_max_overlap),
            ("unique", wanted.unique, self._is_unique),
        ]
        places = np.arange(len(batch))
        for name, applies, test in tests:
            if applies and len(places):
                passed = test(batch.chosen(places) if len(places) < len(batch) else batch)
                self._failures[name] += int((~passed).sum())
                places = places[passed]
        if len(places):
            self._failures.clear()
        return places

    @property
    def has_seen_all(self) -> bool:
        """Whether the texts so far have all of the probability, so that `--unique` can find no other."""
        return self._seen_mass > 1 - 1e-9 and not self._is_random

    def exhausted(self, count: int, tries: int = 0) -> ExhaustedError:
        evidence = f"{tries:,} tries in a row gave nothing new" if tries else "no other is possible"
        return ExhaustedError(
            f"There are no more after {counted(count, 'different text')}: {evidence}. "
            "For more, raise the temperature, loosen the other requirements, or give a corpus a shorter "
            "--context."
        )

    def advice(self, tries: int) -> str:
        failures = [(name, count) for name, count in self._failures.most_common(2) if count]
        causes = " and ".join(
            f"{'all' if count == tries else f'{count:,}'} {_ADVICE[name][0]}" for name, count in failures
        )
        remedies = " ".join(_ADVICE[name][1] for name, _ in failures)
        layout = self._tokenizer.layout
        if self._failures["novel"] and (layout.split, layout.tokens) == ("lines", "words"):
            remedies += " For new names, spell them with --tokens chars."
        if self._constraints.length > 1 and (self._failures["novel"] or self._failures["max_chars"]):
            remedies += f" Or ask for fewer {'--lines' if self._constraints.lines else '--sentences'}."
        return f"No sentence fits. Of {tries:,} tries, {causes}. {remedies}"

    def _is_within_max_chars(self, batch: SampleBatch) -> Bools:
        return np.array([len(text) <= (self._constraints.max_chars or 0) for text in batch.texts()])

    def _has_no_empty_item(self, batch: SampleBatch) -> Bools:
        items, bounds = batch.items()
        return np.logical_and.reduceat(np.diff(items.offsets) > 0, bounds[:-1])

    def _has_lines(self, batch: SampleBatch) -> Bools:
        typed = batch.prompt.text if batch.passage else ""  # a stanza's prompt is part of it
        written = (text.removeprefix(typed) for text in batch.texts())
        return np.array([text.count("\n") + 1 == self._constraints.lines for text in written])

    def _has_sentences(self, batch: SampleBatch) -> Bools:
        from tui_textgen.engine.text.sentences import sentences

        language = self._tokenizer.language

        def could_end(last: str) -> bool:
            """A passage is cut at any stop, even that of `Mr.` or of `1.5`."""
            if not last.endswith("."):
                return True
            return not _STOP_IN_NUMBER.search(last) and len(sentences(f"{last} Next", language)) > 1

        def fits(text: str) -> bool:
            found = sentences(" ".join(text.removeprefix(batch.prompt.text).split()), language)
            return len(found) == self._constraints.sentences and (not batch.passage or could_end(found[-1]))

        return np.array(list(map(fits, batch.texts())))

    def _is_unique(self, batch: SampleBatch) -> Bools:
        passed = np.zeros(len(batch), bool)
        for place, text in enumerate(batch.texts()):
            if text not in self._seen:
                self._seen.add(text)
                self._seen_mass += math.exp(batch.logprobs[place])
                passed[place] = text not in self._given
        return passed

    def _is_within_max_overlap(self, batch: SampleBatch) -> Bools:
        assert self._corpus is not None
        return ~self._corpus.runs.copies_run(
            batch.ids, batch.offsets, (self._constraints.max_overlap or 0) + 1
        )

    def _has_words(self, batch: SampleBatch) -> Bools:
        """Conditioning all but ensures this; a filter or Gumbel noise can still lead it into a dead end."""
        is_word = self._tokenizer.vocabulary.is_word

        def fits(ids: list[int]) -> bool:
            def ends_at(phrase: tuple[int, ...], end: int) -> bool:
                return end >= len(phrase) and tuple(ids[end - len(phrase) : end]) == phrase

            last_word = max((place + 1 for place, token in enumerate(ids) if is_word[token]), default=0)
            contains = any(ends_at(self._contains, end) for end in range(len(ids) + 1))
            return contains and any(ends_at(self._ending, end) for end in range(last_word, len(ids) + 1))

        return np.array([fits(ids.tolist()) for ids in np.split(batch.ids, batch.offsets[1:-1])])
