"""Models in files: which files are models, and our own .npz."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from tui_textgen.engine import archive
from tui_textgen.engine.archive import expect
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.arpa import write_arpa
from tui_textgen.engine.ngram.arpa_reader import read_arpa
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.ngram.smoothing import Estimates
from tui_textgen.engine.ngram.tree import Tree
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import NgramOptions, ReadOptions
from tui_textgen.engine.text.balance import MARKS
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.engine.text.corpus import Corpus, with_opening
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.detokenizer_rules import BIGRAM_TABLES, DetokenizerRules
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.tokenizer import Tokenizer
from tui_textgen.engine.text.vocabulary import EOS, SOS, Vocabulary

_FORMAT = archive.Format("n-gram model", version=2)  # version 1 has no line ends, and fewer rules to write by
_Arrays = Mapping[str, np.ndarray]


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".npz", ".arpa"):
        raise TextgenError(f"{path} names no format for a model. End it in .npz or .arpa.")


def as_ngram_model(model: LanguageModel) -> NgramModel:
    if not isinstance(model, NgramModel):
        raise TextgenError("Only an n-gram model can be saved as .npz or .arpa.")
    return model


def save_model(model: LanguageModel, name: str | os.PathLike[str], progress: Progress = silent) -> None:
    """As .npz, which keeps everything, or as .arpa."""
    model = as_ngram_model(model)
    check_suffix(path := user_path(name))
    if path.suffix.lower() == ".arpa":
        write_arpa(model.smoothed_by_default(), path, progress)
        return
    corpus, tokenizer, tree, estimates = model.corpus, model.tokenizer, model.tree, model.estimates
    rules = tokenizer.detokenizer.rules
    details = {
        "words": tokenizer.vocabulary.words,
        "reading": {name: vars(tokenizer.reading)[name] for name in ("split", "tokens", "lower", "language")},
        "sections": () if corpus is None else corpus.sections,
        "quotes": rules.quotes,
        "counting": asdict(model.options) | {"smoothing": model.options.smoothing or "none"},
        "levels": tree.levels.tolist(),
        "unknown": estimates.unknown,
    }
    arrays: dict[str, np.ndarray] = {
        "ids": np.zeros(0, np.int32) if corpus is None else corpus.ids,
        "is_word": tokenizer.vocabulary.is_word,
        "marks": rules.marks,
        "hugs_left": rules.attaches_left,
        "hugs_right": rules.attaches_right,
        "stop_after": rules.stop_after,
        "stop_exceptions": rules.stop_exceptions,
        **{name: getattr(rules, name) for name in BIGRAM_TABLES},
        "tokens": tree.tokens,
        "counts": tree.counts,
        "suffixes": tree.suffixes,
        "children": tree.children,
    }
    if estimates.weights is not tree.counts:
        arrays["weights"] = estimates.weights
    if estimates.smoothed:
        arrays["backoffs"] = estimates.backoffs
    progress("Saving", 0)
    archive.write(path, _FORMAT, details, arrays)


def load_ngrams(name: str, progress: Progress = silent) -> NgramModel:
    """Open an .npz that `save_model` wrote, or any ARPA file."""
    if not name.lower().endswith(".npz"):
        return read_arpa(name, progress)
    with archive.read(user_path(name), _FORMAT) as (details, arrays):
        tree = _tree(details, arrays)
        weights: np.ndarray = tree.counts
        if "weights" in arrays:
            weights = _array(arrays, "weights", np.float64, len(tree))
        estimates = Estimates.of_counts(tree, weights)
        if "backoffs" in arrays:
            backoffs = _array(arrays, "backoffs", np.float64, tree.contexts)
            expect(0 <= details["unknown"] < np.inf)
            estimates = Estimates.of_probabilities(weights, backoffs, float(details["unknown"]))
        else:
            expect(weights.min() > 0)
        tokenizer, corpus = _text(details, arrays, tree)
        return NgramModel.assembled(tokenizer, corpus, NgramOptions(**details["counting"]), tree, estimates)


def _array(
    arrays: _Arrays, name: str, dtype: type, length: int | None, low: float = 0, high: float = 1e300
) -> np.ndarray:
    array: np.ndarray = arrays[name].astype(dtype, casting="equiv", copy=False)
    expect(array.ndim == 1 and length in (None, len(array)))
    expect(not len(array) or (low <= array.min() and array.max() <= high))
    return array


def _tree(details: dict[str, Any], arrays: _Arrays) -> Tree:
    """Checked so that no lookup can leave the arrays, and no backoff can go on for ever."""
    size, levels = len(details["words"]), [int(level) for level in details["levels"]]
    expect(size > EOS and levels[:3] == [0, 1, 1 + size] and levels == sorted(levels) and len(levels) < 40)
    tokens = _array(arrays, "tokens", np.int32, levels[-1], 0, size - 1)
    suffixes = _array(arrays, "suffixes", np.int32, levels[-1])
    children = _array(arrays, "children", np.int32, levels[-2] + 1, 2, levels[-1])
    expect(np.array_equal(tokens[1 : 1 + size], np.arange(size)) and not suffixes[: 1 + size].any())
    expect(np.all(children[1:] >= children[:-1]) and children[levels[:-1]].tolist() == [2, *levels[2:]])
    for shorter, start, end in zip(levels[1:], levels[2:], levels[3:], strict=False):
        own = suffixes[start:end]
        expect(start == end or (shorter <= own.min() and own.max() < start))
        # A suffix has the same last token, and is a child of its parent's suffix.
        edges = children[shorter : start + 1]
        expect(np.array_equal(tokens.take(own), tokens[start:end]))
        some = np.flatnonzero(edges[1:] > edges[:-1])
        firsts, lasts = edges.take(some) - start, edges.take(some + 1) - start - 1
        parents = suffixes[shorter:start].take(some)
        expect(np.all(own.take(firsts) >= children.take(parents)))
        expect(np.all(own.take(lasts) < children.take(parents + 1)))
        rising = own[1:] > own[:-1]
        rising[lasts[:-1]] = True
        expect(rising.all())
    return Tree(tokens, _array(arrays, "counts", np.int32, levels[-1]), suffixes, np.array(levels), children)


def _text(details: dict[str, Any], arrays: _Arrays, tree: Tree) -> tuple[Tokenizer, Corpus | None]:
    words, options, size = details["words"], details["reading"], tree.size
    quotes = dict(details["quotes"])
    spelt = "".join([*(word for word in words if word != "\n"), *quotes.values()])
    expect(printable(spelt) == spelt and "\n" not in spelt and all(words) and all(quotes.values()))
    lower, language = bool(options["lower"]), options["language"]
    reading = ReadOptions(options["split"], options["tokens"], lower, language=language)
    vocabulary = Vocabulary(words, tree.counts[1 : 1 + size], _array(arrays, "is_word", np.bool_, size))
    left, right, stops = (
        _array(arrays, name, np.bool_, size + 1) for name in ("hugs_left", "hugs_right", "stop_after")
    )
    marks = _array(arrays, "marks", np.uint8, size + 1, 0, len(MARKS) - 1)
    exceptions = _array(arrays, "stop_exceptions", np.int64, None)
    bigrams = {
        name: _array(arrays, name, np.int64, None, 0, size * (size + 1))
        for name in BIGRAM_TABLES
        if name in arrays
    }
    rules = DetokenizerRules(quotes, marks, left, right, stops, exceptions, **bigrams)
    detokenizer = Detokenizer(vocabulary, rules)
    ids = _array(arrays, "ids", np.int32, None, 0, size - 1)
    markers = np.flatnonzero(ids <= EOS)
    starts, ends = markers[::2], markers[1::2]
    expect(len(starts) == len(ends) == vocabulary.counts[SOS] and np.all(ends > starts + 1))
    expect(np.all(ids[starts] == SOS) and np.all(ids[ends] == EOS))
    expect(np.array_equal(np.append(starts, len(ids)), np.append(0, ends + 1)))
    layout, has_text = Layout(reading.split, reading.tokens, None), len(ids) > 0  # one from ARPA has none
    tokenizer = Tokenizer(vocabulary, detokenizer, layout, lower, str(language), not has_text)
    tokenizer = with_opening(tokenizer, ids)
    return tokenizer, Corpus(ids, tokenizer, tuple(details["sections"])) if has_text else None
