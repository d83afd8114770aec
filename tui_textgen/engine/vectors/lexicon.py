"""The words that get vectors, the corpus in their ids, and settings to suit its size."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.settings import EmbeddingOptions
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.text.vocabulary import EOS
from tui_textgen.engine.threads import available_cores

BOUNDARY = -1  # between two items: no window crosses it
_DROPPED = -2
_TRAINING_WORDS = 3_000_000  # a small corpus is repeated, up to about this many words


@dataclass(frozen=True)
class Plan:
    """`EmbeddingOptions`, with the defaults filled in for one corpus."""

    dim: int
    window: int
    epochs: int
    negative: int
    subsample: float
    learning_rate: float
    threads: int


@dataclass(frozen=True, eq=False, repr=False)
class Lexicon:
    words: list[str]  # commonest first
    tokens: Ints  # their ids in the corpus
    counts: Ints
    text: Ints  # the corpus as indices into `words`, with BOUNDARY after each item


def build_lexicon(corpus: Corpus, options: EmbeddingOptions) -> Lexicon:
    vocabulary, min_count = corpus.vocabulary, options.min_count
    counts = np.where(vocabulary.is_word, vocabulary.counts, 0)
    if not counts.any():
        raise TextgenError("The corpus has no words to learn vectors for.")
    if options.next_word:  # whole sentences are to be generated, so every token needs a vector
        text = np.insert(corpus.ids, np.flatnonzero(corpus.ids == EOS) + 1, BOUNDARY)
        return Lexicon(vocabulary.words, np.arange(len(vocabulary)), vocabulary.counts, text)
    if min_count is None:
        min_count = 5 if counts.sum() >= 100_000 else 2 if counts.sum() >= 10_000 else 1
        min_count = min(min_count, int(counts.max()))
    chosen = np.flatnonzero(counts >= min_count)
    if not len(chosen):
        raise TextgenError(
            f"No word is left: --min-count is {min_count}, and the commonest word's count is only "
            f"{counts.max()}. Lower --min-count, or use more text."
        )
    index = np.full(len(vocabulary), _DROPPED, np.int32)
    index[chosen], index[EOS] = np.arange(len(chosen)), BOUNDARY
    text = index[corpus.ids]
    text = text[text != _DROPPED]
    if options.algorithm != "lsa" and not np.any((text[1:] != BOUNDARY) & (text[:-1] != BOUNDARY)):
        raise TextgenError("No sentence has two words to learn from. Vectors need words with neighbours.")
    return Lexicon([vocabulary.words[token] for token in chosen.tolist()], chosen, counts[chosen], text)


def plan_training(options: EmbeddingOptions, lexicon: Lexicon, spare_cores: int) -> Plan:
    size = int(lexicon.counts.sum())
    # In a small vocabulary every word is frequent, and the usual threshold would drop most of the text.
    subsample = max(1e-3, min(1.0, 2 / len(lexicon.words)))
    # Threads that share a few rows only get in each other's way, and their order cannot be seeded.
    one_thread = options.seed is not None or size < 100_000
    min_epochs, max_epochs = 15 if options.algorithm == "glove" else 5, 1000 if size < 100 else 200
    epochs = min(max_epochs, max(min_epochs, _TRAINING_WORDS // size))
    if options.objective == "softmax":  # each of its steps costs as much as the vocabulary is large
        epochs = max(5, min(epochs, 40 * _TRAINING_WORDS // (size * len(lexicon.words)) // 3))
    if options.subsample is not None:
        subsample = options.subsample
    return Plan(
        dim=options.dim or (100 if size >= 100_000 else 32 if size >= 1000 else 16),
        window=options.window,
        epochs=1 if options.algorithm in ("svd", "lsa") else options.epochs or epochs,
        negative=options.negative,
        subsample=0 if options.next_word else subsample,
        learning_rate=options.learning_rate or (0.025 if options.algorithm == "skipgram" else 0.05),
        threads=options.threads or (1 if one_thread else max(1, available_cores() - spare_cores)),
    )


def keep_probabilities(counts: Ints, threshold: float) -> Floats:
    """min(1, √(t/f) + t/f) for a word of relative frequency f. A threshold of 0 keeps all."""
    if not threshold:
        return np.ones(len(counts))
    ratio = threshold * counts.sum() / counts
    kept: Floats = np.minimum(1, np.sqrt(ratio) + ratio)
    return kept


def noise_probabilities(counts: Ints) -> Floats:
    weights: Floats = counts**0.75
    weights /= weights.sum()
    return weights


def alias_table(probabilities: Floats) -> tuple[Floats, Ints]:
    """Walker's method: pick a slot i uniformly, keep it with `keep_chance[i]`, or else take `alias[i]`."""
    keep_chance = (probabilities * len(probabilities)).tolist()
    alias = list(range(len(keep_chance)))
    small = [slot for slot, share in enumerate(keep_chance) if share < 1]
    large = [slot for slot, share in enumerate(keep_chance) if share >= 1]
    while small and large:
        slot, donor = small.pop(), large[-1]
        alias[slot] = donor
        keep_chance[donor] -= 1 - keep_chance[slot]
        if keep_chance[donor] < 1:
            small.append(large.pop())
    return np.minimum(keep_chance, 1), np.array(alias)
