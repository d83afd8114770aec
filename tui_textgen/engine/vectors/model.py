"""word2vec's vectors as a language model: P(j | k) = softmax over j of v′ⱼ · vₖ.

After negative sampling, the log noise probability of j is added. After hierarchical softmax, the turns of j's
path are multiplied. Trained on a window, it predicts a nearby word; generating needs the next word.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.ngram.transitions import NgramTransitions
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.vocabulary import SOS
from tui_textgen.engine.vectors.lexicon import noise_probabilities
from tui_textgen.engine.vectors.word2vec import Word2Vec


class VectorModel(LanguageModel):
    """A state is 1 + the last token, or 0 after an unknown word: as in an n-gram model of context 1."""

    corpus: Corpus
    has_table = True

    def __init__(self, trainer: Word2Vec) -> None:
        lexicon = trainer.lexicon
        self.corpus, self.tokenizer = trainer.corpus, trainer.corpus.tokenizer
        self._next_word, self.tokens = trainer.options.next_word, lexicon.tokens
        self._objective, self._paths, self._counts = trainer.options.objective, trainer.paths, lexicon.counts
        self._inputs = trainer.matrix()
        self._targets = trainer.weights.targets[: len(lexicon.words), : trainer.plan.dim].copy()
        self._word_of_state = np.full(self.state_count, -1)
        self._word_of_state[1 + lexicon.tokens] = np.arange(len(lexicon.tokens))

    @property
    def state_count(self) -> int:
        return 1 + len(self.corpus.vocabulary)

    @property
    def description(self) -> str:
        return "word vectors"

    def transitions(self) -> NgramTransitions:
        """The bigram model has the same states, so its table gives the order, the labels and the counts."""
        table = NgramTransitions(NgramModel(self.corpus, 1), self.tokens)
        table.title = f"Vectors' guess at {'the next word' if self._next_word else 'a nearby word'}"
        table.has_counts = self._next_word
        return table

    def score(self, text: Document, reading: ReadOptions, progress: Progress = silent) -> Score:
        """A token with no vector is left out, as an unknown word is."""
        score = super().score(text, reading, progress)
        has_none = ~np.isfinite(score.logp)
        return replace(score, logp=np.where(has_none, np.nan, score.logp), is_unknown=has_none)

    def start(self, prompt: Sequence[int]) -> int:
        return 1 + (prompt[-1] if prompt else SOS)

    def advance(self, states: Ints, tokens: Ints) -> Ints:
        return tokens + 1

    def context_of(self, state: int) -> list[int]:
        return [state - 1] if state else []

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        return np.full(len(states), len(self.tokens) + 1)

    def rows(self, states: Ints) -> Rows:
        words = self._word_of_state[states]
        logs = self._scores(words)
        logs[words < 0] = np.log(self._counts)
        listed = slice(int(self.tokens[0] == SOS), None)  # nothing is followed by [SoS]
        weights = np.exp(logs[:, listed] - logs[:, listed].max(axis=1, keepdims=True), dtype=float)
        lengths, tokens = np.full(len(states), weights.shape[1]), np.tile(self.tokens[listed], len(states))
        return Rows.of(lengths, tokens, weights.ravel(), Groups.single(self.state_count - 1))

    def _scores(self, words: Ints) -> Floats:
        # einsum adds in one order whatever the batch, which BLAS does not.
        scores: Floats = np.einsum("kd,jd->kj", self._inputs[words], self._targets)
        if self._objective == "negative":
            scores += np.log(noise_probabilities(self._counts))
        elif self._objective == "hierarchical" and len(self._paths.nodes):
            turns = -np.logaddexp(0, np.hstack([-scores, scores]))  # log σ(score), then log σ(−score)
            columns = self._paths.nodes + (self._paths.signs < 0) * scores.shape[1]
            scores = np.add.reduceat(turns.take(columns, axis=1), self._paths.starts[:-1], axis=1)
        return scores
