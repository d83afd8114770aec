"""Reading any ARPA file into a tree."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.arpa import ARPA_MARKERS, LOG_ZERO, NOTE, SPACE, VERSION
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.ngram.smoothing import Estimates
from tui_textgen.engine.ngram.tree import ROOT, Tree, children_from
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import MAX_CONTEXT, Counting, Reading
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.text.habits import plain_habits
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.sources import SourceReader
from tui_textgen.engine.text.tokens import is_word
from tui_textgen.engine.text.vocabulary import EOS, MARKERS, SOS, UNK, Vocabulary
from tui_textgen.engine.text.writer import Writer

_LINES = 1 << 15
_MISSING_UNKNOWN = 1e-100  # as KenLM scores it
_LARGEST_LOG = 30  # files need not be normalised, but products of their numbers must stay finite


@dataclass(frozen=True, eq=False)
class _Section:
    grams: Ints  # (n-grams, length)
    probabilities: Floats  # NaN for one that was only implied
    backoffs: Floats


def read_arpa(source: str, progress: Progress) -> NgramModel:
    parts = list(islice(SourceReader(progress).parts(source), 2))
    if len(parts) != 1 or b"\\data\\" not in parts[0].data[:1_000_000]:
        raise TextgenError(f"{source} is not an ARPA file: it has no \\data\\ line.")
    data = parts[0].data.removeprefix(b"\xef\xbb\xbf")
    lines = filter(None, map(bytes.strip, io.BytesIO(data)))
    try:
        note = _note(source, list(takewhile(lambda line: line != b"\\data\\", lines)))
        if b"\\end\\" not in data[-1000:]:
            raise TextgenError(f"{source} is truncated: it has no \\end\\ line. Copy or save it again.")
        ids, sections = _sections(lines, progress)
        tree, probabilities, backoffs = _tree(len(ids), sections)
        corpus = _corpus(list(ids), note)
    except TextgenError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        problem = error.args[0] if type(error) is _DamageError else "a line of it cannot be read"
        raise TextgenError(f"{source} is a damaged ARPA file: {problem}.") from error
    estimates = Estimates.of_probabilities(probabilities, backoffs, _MISSING_UNKNOWN)
    return NgramModel.assembled(corpus, Counting(tree.longest - 1), tree, estimates)


class _DamageError(ValueError):
    pass


def _note(source: str, comments: list[bytes]) -> dict[str, Any]:
    notes = [json.loads(line[len(NOTE) :]) for line in comments if line.startswith(NOTE.encode())]
    if notes and notes[0]["version"] > VERSION:
        raise TextgenError(f"{source} was saved by a newer textgen-tui. Upgrade to open it.")
    return notes[0] if notes else {"reading": {"split": "lines", "tokens": "spaces", "language": "en"}}


def _sections(lines: Iterator[bytes], progress: Progress) -> tuple[dict[bytes, int], list[_Section]]:
    sizes, heading = [], b""
    for heading in lines:
        if not (declared := re.fullmatch(rb"ngram\s+\d+\s*=\s*(\d{1,12})", heading)):
            break
        sizes.append(int(declared[1]))
    if not 1 <= len(sizes) <= MAX_CONTEXT + 1:
        raise _DamageError(
            f"it declares {len(sizes)} lengths of n-gram, and from 1 to {MAX_CONTEXT + 1} are allowed"
        )
    ids = {marker.encode(): token for token, marker in enumerate(ARPA_MARKERS)}
    sections, done = [], 0
    for length, size in enumerate(sizes, 1):
        if heading != b"\\%d-grams:" % length:
            raise _DamageError(f"its {length}-grams do not begin where its counts say")
        blocks = [_Section(np.zeros((0, length), np.int32), np.zeros(0), np.zeros(0))]
        for start in range(0, size, _LINES):
            progress("Reading", (done + start) / sum(sizes))
            blocks.append(_block(list(islice(lines, min(_LINES, size - start))), length, ids))
        sections.append(_together(*blocks))
        heading, done = next(lines, b""), done + size
    if heading != b"\\end\\":
        raise _DamageError("it has more n-grams than its counts say")
    while len(sections) > 1 and not len(sections[-1].grams):
        sections.pop()
    return ids, sections


def _block(lines: list[bytes], length: int, ids: dict[bytes, int]) -> _Section:
    rows = [line.split() for line in lines]
    if not rows or not all(length < len(row) <= length + 2 for row in rows):
        raise _DamageError(f"it has fewer {length}-grams than its counts say, or one is malformed")
    if length == 1:
        for row in rows:
            row[1] = UNK.encode() if row[1] == b"<UNK>" else row[1]
            ids.setdefault(row[1], len(ids))
    try:
        grams = np.array([ids[word] for row in rows for word in row[1 : length + 1]], np.int32)
    except KeyError as error:
        raise _DamageError(
            f"{error.args[0].decode(errors='replace')[:40]} is not among its 1-grams"
        ) from None
    logs = np.array(
        [[float(row[0]) for row in rows], [float(row[-1]) if len(row) > length + 1 else 0 for row in rows]]
    )
    if not np.all(logs <= _LARGEST_LOG):
        raise _DamageError(f"a number among its {length}-grams is not a logarithm of a probability")
    probabilities, backoffs = np.where(logs > LOG_ZERO, 10**logs, 0)
    return _Section(grams.reshape(-1, length), probabilities, backoffs)


def _together(*sections: _Section) -> _Section:
    return _Section(*map(np.concatenate, zip(*(vars(section).values() for section in sections), strict=True)))


def _tree(size: int, sections: list[_Section]) -> tuple[Tree, Floats, Floats]:
    """A pruned file may lack the start or the end of one of its n-grams. Those are added, as backing off."""
    tokens, followers = np.arange(-1, size, dtype=np.int32).clip(0), np.array([0, size], np.int32)
    suffixes, levels = np.zeros(1 + size, np.int32), [0, 1, 1 + size]
    probabilities, backoffs = np.zeros(1 + size), np.ones(1 + size)
    unigrams = sections[0].grams[:, 0] + 1
    probabilities[unigrams], backoffs[unigrams], probabilities[1 + SOS] = (
        sections[0].probabilities,
        sections[0].backoffs,
        0,
    )
    if not probabilities[1 + EOS]:
        raise _DamageError("it has no </s>, so no sentence could end")

    def tree_so_far() -> Tree:
        return Tree(
            tokens,
            np.zeros(len(tokens), np.int32),
            suffixes,
            np.array(levels),
            children_from(followers.copy()),
        )

    def node_of(tree: Tree, grams: Ints) -> Ints:
        nodes: Ints = grams[:, 0].astype(np.int64) + 1
        for column in grams.T[1:]:
            nodes = np.where(nodes == ROOT, ROOT, tree.find(nodes, column))
        return nodes

    for length, section in enumerate(sections[1:], 2):
        usable = (section.grams[:, 1:] != SOS).all(axis=1)
        grams = section.grams[usable]
        parents, shorter = node_of(tree := tree_so_far(), grams[:, :-1]), node_of(tree, grams[:, 1:])
        missing = np.unique(np.concatenate([grams[parents == ROOT, :-1], grams[shorter == ROOT, 1:]]), axis=0)
        if len(missing):
            implied = _Section(missing, np.full(len(missing), np.nan), np.ones(len(missing)))
            sections[length - 2] = _together(sections[length - 2], implied)
            return _tree(size, sections)
        firsts = np.unique(parents * size + grams[:, -1], return_index=True)[1]
        own, parents, shorter = section.probabilities[usable][firsts], parents[firsts], shorter[firsts]
        own = np.where(np.isnan(own), backoffs[parents] * probabilities[shorter], own)
        sizes = np.bincount(parents - levels[-2], minlength=levels[-1] - levels[-2])
        followers = np.append(followers, sizes.astype(np.int32))
        tokens, suffixes = np.append(tokens, grams[firsts, -1]), np.append(suffixes, shorter.astype(np.int32))
        probabilities, backoffs = (
            np.append(probabilities, own),
            np.append(backoffs, section.backoffs[usable][firsts]),
        )
        levels.append(len(tokens))
    return tree_so_far(), probabilities, backoffs[: levels[-2]]


def _corpus(spellings: list[bytes], note: dict[str, Any]) -> Corpus:
    reading = Reading(**note["reading"])
    words = [
        *MARKERS,
        *(printable(word.decode("utf-8", "backslashreplace")) for word in spellings[EOS + 1 :]),
    ]
    if reading.tokens == "chars" and SPACE in words:
        words[words.index(SPACE)] = " "
    lettered = np.array([False, False, *map(is_word, words[EOS + 1 :])])
    vocabulary, layout = (
        Vocabulary(words, np.zeros(len(words), np.int32), lettered),
        Layout(reading.split, reading.tokens, None),
    )
    habits = plain_habits(vocabulary, layout)
    for side in ("hugs_left", "hugs_right"):
        hugging = set(note.get(side, ()))
        getattr(habits, side)[:-1] |= np.array([word in hugging for word in words])
    stops = np.array([not word.endswith(".") for word in words] + [True]) & np.append(lettered, True)
    quotes = {str(name): printable(quote[0]) for name, quote in note.get("quotes", {}).items()}
    habits = replace(habits, quotes=quotes, stop_after=stops & bool(note.get("stops")))
    ids = np.zeros(0, np.int32)
    return Corpus(
        ids, vocabulary, Writer(vocabulary, habits), layout, bool(reading.lower), str(reading.language), ()
    )
