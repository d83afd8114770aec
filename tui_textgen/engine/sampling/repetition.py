"""How much a text repeats itself, and where it loops."""

from collections.abc import Sequence

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, mix

_GRAM = 4
_LOOP_TOKENS = 6
# Counted in characters, so that one rule suits words, subwords and letters.
_LAP_CHARACTERS, _ECHO_CHARACTERS = 20, 60


def repetition(ids: Ints, offsets: Ints) -> Floats:
    """The share of each text's token 4-grams that repeat an earlier one: a b c d a b c d has 1 in 5."""
    lengths = np.diff(offsets)
    tokens = ids.astype(np.uint32).astype(np.uint64)
    pairs = tokens[:-1] << np.uint64(32) | tokens[1:]
    hashes = mix(mix(pairs[:-2]) + pairs[2:])
    # With the text's number in its high bits, one sort brings the equal 4-grams of each text together.
    text_bits = np.uint64(max(1, len(lengths).bit_length()))
    hash_bits = np.uint64(64) - text_bits
    texts = np.repeat(np.arange(len(lengths), dtype=np.uint64) << hash_bits, lengths)
    firsts, lasts = texts[: len(hashes)], texts[_GRAM - 1 :]
    keys = (hashes >> text_bits | firsts)[firsts == lasts]
    keys.sort()
    repeated = (keys[1:][keys[1:] == keys[:-1]] >> hash_bits).astype(np.int64)
    shares: Floats = np.bincount(repeated, minlength=len(lengths)) / np.maximum(lengths - _GRAM + 1, 1)
    return shares


def loops(tokens: Sequence[object], pieces: Sequence[str]) -> list[range]:
    """The runs of tokens that say again what the text has said. `pieces` are the tokens' texts.

    A short run counts only if it has gone a whole lap: it follows straight on what it repeats.
    """
    found: list[range] = []
    last_end: dict[tuple[object, ...], int] = {}
    start = period = 0  # of the run under way, which equals the text `period` tokens before it

    def close(end: int) -> None:
        least = _LAP_CHARACTERS if end - start >= period else _ECHO_CHARACTERS
        if period and sum(map(len, pieces[start:end])) >= least:
            first = start
            while found and found[-1].stop >= first:
                first = min(first, found.pop().start)
            found.append(range(first, end))

    grams = zip(*(tokens[shift:] for shift in range(_LOOP_TOKENS)), strict=False)
    for place, gram in enumerate(grams, _LOOP_TOKENS - 1):
        if period and tokens[place] != tokens[place - period]:
            close(place)
            period = 0
        if not period and gram in last_end:
            start, period = place, place - last_end[gram]
            while start > period and tokens[start - 1] == tokens[start - 1 - period]:
                start -= 1
        last_end[gram] = place
    close(len(tokens))
    return found
