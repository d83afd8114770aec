"""Reading any ARPA file, as a stream."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.arpa import ARPA_MARKERS, LOG_ZERO, MISSING_UNKNOWN, NOTE, SPELLINGS, VERSION
from tui_textgen.engine.ngram.arpa_tree import Block, TreeBuilder
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.ngram.smoothing import Estimates
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import MAX_CONTEXT, NgramOptions, ReadOptions
from tui_textgen.engine.text.bigrams import bigram_keys
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.detokenizer_rules import BIGRAM_TABLES, plain_rules
from tui_textgen.engine.text.fields import LONGEST_LINE, Fields, line_blocks
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.numbering import ChunkNumbering
from tui_textgen.engine.text.sources import open_model_file
from tui_textgen.engine.text.tokenizer import Tokenizer
from tui_textgen.engine.text.tokens import is_word
from tui_textgen.engine.text.unpacking import Stream
from tui_textgen.engine.text.vocabulary import EOS, MARKERS, SOS, UNK, Vocabulary

_LARGEST_LOG = 30  # files need not be normalised, but products of their numbers must stay finite
_MAX_NGRAMS = 1_000_000_000  # the tree numbers its nodes in 32 bits
_HEADING = re.compile(r"\\(data\\|\d{1,3}-grams:|end\\)[ \t]*$", re.MULTILINE)
_DATA, _END = "data\\", "end\\"
_TOO_LARGE = "Prune the model first."
_FOREIGN = {"reading": {"split": "lines", "tokens": "spaces", "language": "en"}}

_Piece = tuple[str, int, str]  # a heading, the number of a line under it, and some lines from there on


class _DamageError(ValueError):
    pass


def read_arpa(source: str, progress: Progress) -> NgramModel:
    try:
        with open_model_file(source, _TOO_LARGE, progress) as stream:
            sections = groupby(_pieces(stream), itemgetter(0))
            note = _note(source, _text(source, next(sections)[1]))
            sizes = _sizes(source, _text(source, next(sections)[1]))
            reader = _Sections(sizes, foreign=note is _FOREIGN)
            builder = reader.read(sections)
        tree, probabilities, backoffs = builder.finish(progress)
        tokenizer = _tokenizer(reader.words, note)
    except TextgenError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        problem = error.args[0] if type(error) is _DamageError else "its first comment cannot be read"
        raise TextgenError(f"{source} is a damaged ARPA file: {problem}. Copy or save it again.") from error
    estimates = Estimates.of_probabilities(probabilities, backoffs, MISSING_UNKNOWN)
    return NgramModel.assembled(tokenizer, None, NgramOptions(tree.longest - 1), tree, estimates)


def _pieces(stream: Stream) -> Iterator[_Piece]:
    """The comments have the heading "". Every heading gives at least one piece."""
    heading = ""
    for line, text in line_blocks(stream):
        start = 0
        for found in _HEADING.finditer(text):
            begin = text.rfind("\n", 0, found.start()) + 1
            if (heading or found[1] == _DATA) and not text[begin : found.start()].strip(" \t"):
                yield heading, line, text[start:begin]
                heading, line, start = found[1], line + text.count("\n", start, begin), found.end()
        # A last line that was cut short is left out, so that the cut is what gets reported.
        yield heading, line, text[start : text.rfind("\n") + 1]
    if not heading:
        raise _not_arpa(stream.name)
    if heading != _END:
        raise TextgenError(f"{stream.name} is truncated: it has no \\end\\ line. Copy or save it again.")


def _not_arpa(source: str) -> TextgenError:
    return TextgenError(f"{source} is not an ARPA file: it does not begin with a \\data\\ line and counts.")


def _text(source: str, pieces: Iterable[_Piece]) -> str:
    whole = io.StringIO()
    for _, _, text in pieces:
        whole.write(text)
        if whole.tell() > LONGEST_LINE:
            raise _not_arpa(source)
    return whole.getvalue()


def _note(source: str, comments: str) -> dict[str, Any]:
    if not (found := re.search(rf"^[ \t]*{NOTE}(.*)", comments, re.MULTILINE)):
        return _FOREIGN
    note: dict[str, Any] = json.loads(found[1])
    if note["version"] > VERSION:
        raise TextgenError(f"{source} was saved by a newer textgen-tui. Upgrade to open it.")
    return note


def _sizes(source: str, counts: str) -> list[int]:
    sizes = [int(size) for size in re.findall(r"ngram\s+\d+\s*=\s*(\d{1,18})", counts)]
    if not 1 <= len(sizes) <= MAX_CONTEXT + 1:
        raise _DamageError(
            f"it declares {len(sizes)} lengths of n-gram, and from 1 to {MAX_CONTEXT + 1} are allowed"
        )
    if sum(sizes) > _MAX_NGRAMS:
        raise TextgenError(
            f"{source} declares {sum(sizes):,} n-grams, past the limit of {_MAX_NGRAMS:,}. {_TOO_LARGE}"
        )
    return sizes


class _Sections:
    """Reads the lists of n-grams, of which the first gives the vocabulary."""

    def __init__(self, sizes: list[int], foreign: bool) -> None:
        self._sizes, self._foreign = sizes, foreign
        self._numbering = ChunkNumbering()
        self._numbering.number(" ".join(ARPA_MARKERS))
        self.words: list[str] = []

    def read(self, sections: Iterator[tuple[str, Iterator[_Piece]]]) -> TreeBuilder:
        longest = max((length for length, size in enumerate(self._sizes, 1) if size), default=1)
        builder = self._unigrams(self._blocks(1, *next(sections)))
        for length in range(2, len(self._sizes) + 1):
            blocks = self._blocks(length, *next(sections))
            if length <= longest:
                builder.add_level(blocks, length == longest)
            else:
                list(blocks)  # to see that there are none
        if [heading for heading, _ in sections] != [_END]:
            raise _DamageError("it has more lengths of n-gram than its counts say")
        return builder

    def _unigrams(self, blocks: Iterator[Block]) -> TreeBuilder:
        grams, own, weights = map(np.concatenate, zip(*blocks, strict=True))
        self.words = "".join(self._numbering.chunks).split(" ")[:-1]
        probabilities, backoffs = np.zeros(len(self.words)), np.ones(len(self.words))
        probabilities[grams[:, 0]], backoffs[grams[:, 0]] = own, weights
        probabilities[SOS] = 0
        if not probabilities[EOS]:
            raise _DamageError("it has no </s>, so no sentence could end")
        return TreeBuilder(probabilities, backoffs)

    def _blocks(self, length: int, heading: str, pieces: Iterator[_Piece]) -> Iterator[Block]:
        if heading != f"{length}-grams:":
            raise _DamageError(f"its {length}-grams do not begin where its counts say")
        left = self._sizes[length - 1]
        for _, line, text in pieces:
            fields = Fields(line, text)
            yield self._block(fields, length)
            if len(fields.lines) > left:
                raise _DamageError(
                    f"from line {fields.lines[left]:,} it has more {length}-grams than its counts say"
                )
            left -= len(fields.lines)
        if left:
            raise _DamageError(f"it has {left:,} fewer {length}-grams than its counts say")

    def _block(self, fields: Fields, length: int) -> Block:
        firsts, widths = fields.firsts, fields.widths
        if (bad := (widths <= length) | (widths > length + 2)).any():
            raise _DamageError(f"line {fields.lines[bad][0]:,} is not a {length}-gram with its numbers")
        # Each row's words are one run of bytes, and the runs between them are left out.
        cuts = fields.starts[np.add.outer(firsts, [1, length + 1])].ravel()
        runs = np.diff(cuts, prepend=0, append=len(fields.bytes))
        words = fields.bytes[np.repeat(np.arange(len(runs)) % 2 == 1, runs)].tobytes().decode()
        if self._foreign and "<UNK>" in words:  # the same word, to KenLM; in our files it is like any other
            words = re.sub("(?<![^ ])<UNK> ", f"{UNK} ", words)
        grams = self._numbering.number(words).reshape(-1, length)
        if length > 1 and grams.max(initial=0) >= len(self.words):
            row, column = np.argwhere(grams >= len(self.words))[0]
            word = fields.excerpt(firsts[row] + 1 + column)
            raise _DamageError(f"on line {fields.lines[row]:,}, {word} is not among its 1-grams")
        backs_off = widths > length + 1
        backoffs = np.ones(len(firsts))
        probabilities = _powers(fields, slice(None), 0)
        backoffs[backs_off] = _powers(fields, backs_off, length + 1)
        return grams, probabilities, backoffs


def _powers(fields: Fields, rows: np.ndarray | slice, column: int) -> Floats:
    logs = fields.numbers(places := fields.firsts[rows] + column)
    if not np.all(valid := logs <= _LARGEST_LOG):
        line, value = fields.lines[rows][~valid][0], fields.excerpt(places[~valid][0])
        raise _DamageError(f"on line {line:,}, {value} is not the logarithm of a probability")
    return np.where(logs > LOG_ZERO, 10**logs, 0)


def _bigrams(pairs: list[list[str]], vocabulary: Vocabulary) -> Ints:
    words = [str(word) for first, second in pairs for word in (first, second)]
    ids = np.array(vocabulary.ids_of(words), np.int64).reshape(-1, 2)
    firsts, seconds = ids[(ids >= 0).all(axis=1)].T
    return np.sort(bigram_keys(firsts, seconds, len(vocabulary) + 1))


def _tokenizer(spellings: list[str], note: dict[str, Any]) -> Tokenizer:
    reading = ReadOptions(**note["reading"])
    words = [*MARKERS, *map(printable, spellings[EOS + 1 :])]
    layout = Layout(reading.split, reading.tokens, None)
    for token, is_used in ((" ", layout.tokens == "chars"), ("\n", layout.keeps_line_ends)):
        if is_used and SPELLINGS[token] in words:
            words[words.index(SPELLINGS[token])] = token
    word_mask = np.array([False, False, *map(is_word, words[EOS + 1 :])])
    vocabulary = Vocabulary(words, np.zeros(len(words), np.int32), word_mask)
    rules = plain_rules(vocabulary, layout)
    for side, attaches in (("hugs_left", rules.attaches_left), ("hugs_right", rules.attaches_right)):
        listed = set(note.get(side, ()))
        attaches[:-1] |= np.array([word in listed for word in words])
    stops = np.array([not word.endswith(".") for word in words] + [True]) & np.append(word_mask, True)
    quotes = {str(name): printable(quote[0] + quote[1:3]) for name, quote in note.get("quotes", {}).items()}
    bigrams: dict[str, Any] = {name: _bigrams(note.get(name, []), vocabulary) for name in BIGRAM_TABLES}
    rules = replace(rules, quotes=quotes, stop_after=stops & bool(note.get("stops")), **bigrams)
    detokenizer, language = Detokenizer(vocabulary, rules), str(reading.language)
    return Tokenizer(vocabulary, detokenizer, layout, bool(reading.lower), language, reserves_unk=True)
