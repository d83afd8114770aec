"""Marked-up text to token ids.

Each chunk (the text between two spaces) gets a number. Only the distinct chunks are tokenized, and their
tokens are then put in the place of each use.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints, count_values, joined, offsets_of, spans
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import Tokens
from tui_textgen.engine.text.balance import EMPHASIS_NAMES
from tui_textgen.engine.text.numbering import ChunkNumbering
from tui_textgen.engine.text.tokens import (
    INNER_STOP,
    ITEM_END,
    ITEM_END_WITH_STOP,
    LINE_END,
    QUOTE_NAMES,
    SPACE,
    is_word,
    split_chunks,
)
from tui_textgen.engine.text.vocabulary import EOS, MARKERS, SOS, Vocabulary, word_name

_MARKUP = (ITEM_END, ITEM_END_WITH_STOP, INNER_STOP)
_GAP = 2  # while ids are provisional, the id of the space after a chunk
_EXPAND_BATCH = 1 << 17


@dataclass(frozen=True, eq=False, repr=False)
class Encoded:
    vocabulary: Vocabulary
    ids: Ints  # [SoS] … [EoS] [SoS] … [EoS]
    attached: Bools  # for each id: no space came before it
    stops: Bools  # for each item: it ended in a full stop
    quotes: dict[str, str]  # how the corpus mostly types each quote


class _Numbering(defaultdict[str, int]):
    """Numbers strings in order of first sight."""

    def __init__(self, first: Iterable[str]) -> None:
        super().__init__(count().__next__)
        self.number(list(first))

    def number(self, strings: list[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, strings), np.int32, len(strings))


def encode(blocks: Iterable[str], tokens: Tokens, progress: Progress) -> Encoded:
    numbering = ChunkNumbering()
    numbering.number(" ".join(_MARKUP))
    text = joined([numbering.number(block) for block in blocks], np.int32)
    chunks = numbering.chunks
    del numbering

    spellings, table, lengths = _tokenize(chunks, tokens, progress)
    uses = np.repeat(count_values(text, len(lengths)), lengths)
    word_mask = np.fromiter(map(str.isalnum, spellings), bool, len(spellings))
    word_mask[~word_mask] = [is_word(spellings[index]) for index in np.flatnonzero(~word_mask).tolist()]
    word_mask[:_GAP] = False
    names, table, quotes = _name(spellings, word_mask, table, uses, lengths, tokens)
    ids, attached = _expand(text, table, lengths, progress)
    stops = text[text <= _MARKUP.index(ITEM_END_WITH_STOP)].astype(bool)
    del text
    vocabulary, rank = _rank(names, word_mask, ids, progress)
    for start in range(0, len(ids), _EXPAND_BATCH):
        ids[start : start + _EXPAND_BATCH] = rank.take(ids[start : start + _EXPAND_BATCH])
    return Encoded(vocabulary, ids, attached, stops, quotes)


def _tokenize(chunks: list[str], tokens: Tokens, progress: Progress) -> tuple[list[str], Ints, Ints]:
    """Every spelling, the spelling ids of all chunks in a row, and how many each chunk has."""
    spellings = _Numbering(["\x00SoS", "\x00EoS", "\n", SPACE])
    parts = []
    for index, batch in enumerate(chunks[1:]):  # the first holds the markup
        progress("Finding words", index / len(chunks))
        parts.append(spellings.number(split_chunks(batch, tokens)))
    table = joined(parts, np.int32)
    lengths = np.diff(np.flatnonzero(table == _GAP), prepend=-1)
    table, lengths = table[table != _GAP], lengths - 1
    markup = np.array([EOS, SOS, EOS, SOS, spellings["."]], np.int32)
    return list(spellings), np.concatenate([markup, table]), np.concatenate([[2, 2, 1], lengths])


def _name(
    spellings: list[str], word_mask: Bools, table: Ints, uses: Ints, lengths: Ints, tokens: Tokens
) -> tuple[list[str], Ints, dict[str, str]]:
    """Merge the spellings of one word under the commonest, and name each quote by its role."""
    names = [*MARKERS, "", " ", *spellings[_GAP + 2 :]]
    if LINE_END in names:
        names[names.index(LINE_END)] = "\n"
    if tokens != "words":
        return names, table, {}
    totals = np.bincount(table, uses, len(names))
    paired = QUOTE_NAMES.keys() | EMPHASIS_NAMES.keys()
    index = {name: number for number, name in enumerate(names) if "'" in name or name in paired}
    merged = np.arange(len(names), dtype=np.int32)
    for number in [number for number, name in enumerate(names) if "’" in name or "ʼ" in name]:
        first = index.setdefault(word_name(names[number]), number)
        merged[number] = first
        if totals[number] > totals[first]:
            names[first] = names[number]

    named = merged[table]
    typed: dict[str, dict[str, int]] = defaultdict(dict)
    roles = _quote_roles(word_mask[table], lengths)
    for quote in [quote for quote in (*QUOTE_NAMES, *EMPHASIS_NAMES) if quote in index]:
        places = np.flatnonzero(table == index[quote])
        role = roles[places]
        if quote in EMPHASIS_NAMES:  # one that stands between spaces is a bullet, or a sign for times
            role_names, by_role = EMPHASIS_NAMES[quote], (places[role > 0], places[role < 0])
        else:  # one that stands between spaces, as in French, has only its shape to go by
            closes = np.where(abs(role) < (1 if quote in "\"'" else 2), quote in "”’»", role < 0)
            role_names, by_role = (
                (QUOTE_NAMES[quote][0], QUOTE_NAMES[quote][1]),
                (places[~closes], places[closes]),
            )
        for name, chosen in zip(role_names, by_role, strict=True):
            if name not in index:
                index[name] = len(names)
                names.append(name)
            named[chosen] = index[name]
            typed[name][quote] = int(uses[chosen].sum())
    quotes = {name: max(ways, key=ways.__getitem__) for name, ways in typed.items() if any(ways.values())}
    return names, named, quotes


def _quote_roles(word_mask: Bools, lengths: Ints) -> Ints:
    """For each place in the chunk table: 2 if a quote there opens and -2 if it closes, as the words tell.

    In a chunk without words, it is 1 at the start and -1 at the end; otherwise 0.
    """
    offsets, seen = offsets_of(lengths), offsets_of(word_mask.astype(np.int8))
    word_before = seen[:-1] > np.repeat(seen[offsets[:-1]], lengths)
    word_after = seen[1:] < np.repeat(seen[offsets[1:]], lengths)
    leads_word = np.roll(word_mask, -1) & ~np.roll(word_mask, 1)  # said—“Go
    opens = word_after & (~word_before | leads_word)
    edges = np.zeros(len(word_mask), np.int8)
    edges[offsets[:-1]] += 1
    edges[offsets[1:] - 1] -= 1
    return np.where(opens, 2, np.where(word_before, -2, edges))


def _expand(text: Ints, table: Ints, lengths: Ints, progress: Progress) -> tuple[Ints, Bools]:
    starts = offsets_of(lengths)[:-1]
    inside_chunk = np.ones(len(table), bool)
    inside_chunk[starts] = False
    inside_chunk[starts[_MARKUP.index(INNER_STOP)]] = True
    total = int(count_values(text, len(lengths)) @ lengths)
    ids, attached = np.full(total + 1, SOS, np.int32), np.zeros(total + 1, bool)
    end = 1
    for start in range(0, len(text), _EXPAND_BATCH):
        batch = text[start : start + _EXPAND_BATCH]
        places = spans(starts.take(batch), lengths.take(batch))
        ids[end : end + len(places)] = table.take(places)
        attached[end : end + len(places)] = inside_chunk.take(places)
        end += len(places)
        progress("Indexing", start / len(text))
    return ids[:-1], attached[:-1]  # the last item is followed by no [SoS]


def _rank(names: list[str], word_mask: Bools, ids: Ints, progress: Progress) -> tuple[Vocabulary, Ints]:
    counts = count_values(ids, len(names))
    used = np.flatnonzero(counts[EOS + 1 :]) + EOS + 1
    order = np.concatenate([[SOS, EOS], used[np.argsort(-counts[used], kind="stable")]])
    rank = np.zeros(len(names), np.int32)
    rank[order] = np.arange(len(order))
    words = list(map(names.__getitem__, order.tolist()))
    progress("Indexing", 1)
    word_mask = np.append(word_mask, np.zeros(len(names) - len(word_mask), bool))  # the quotes' added names
    return Vocabulary(words, counts[order], word_mask[order]), rank
