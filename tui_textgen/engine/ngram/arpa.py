"""The ARPA format: a line for each n-gram, with its log10 probability and its log10 backoff weight.

A comment before `\\data\\` says how our own files' text was read and is written. Other files' tokens are
taken to be parted by spaces.
"""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.output import atomic_write
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.detokenizer_rules import BIGRAM_TABLES
from tui_textgen.engine.text.fields import LONGEST_LINE
from tui_textgen.engine.text.sources import check_model_size
from tui_textgen.engine.text.vocabulary import EOS, SOS, UNK, UNKNOWN

ARPA_MARKERS = "<s>", "</s>"
SPELLINGS = {" ": "<space>", "\n": "<newline>"}  # where these are tokens
NOTE, VERSION = "# textgen-tui ", 2  # version 1 has no line ends
LOG_ZERO = -99
MISSING_UNKNOWN = 1e-100  # an unknown word's probability where a file has no <unk>, as in KenLM
_LINES = 1 << 15
_NOTED_PAIRS, _NOTED_LENGTH = 10_000, 60  # so that the note stays within the longest line that is read


def write_arpa(model: NgramModel, path: Path, progress: Progress) -> None:
    tokenizer, tree, estimates = model.tokenizer, model.tree, model.estimates
    ordinary = tokenizer.vocabulary.words[EOS + 1 :]
    words = [*ARPA_MARKERS, *(SPELLINGS.get(word, word) for word in ordinary)]
    if model.is_empty:
        raise TextgenError("The corpus is empty, so there is no model to save.")
    for word, uses in Counter(words).items():
        is_reserved = word == SPELLINGS["\n"] and tokenizer.layout.keeps_line_ends and "\n" not in ordinary
        if uses > 1 or is_reserved or " " in word or len(word) > LONGEST_LINE // 10 - 10:
            raise TextgenError(
                f"ARPA cannot hold the token {word[:40]!r}. Take it out of the corpus, or save as .npz."
            )
    adds_unknown = tokenizer.unknown == UNKNOWN and estimates.unknown != MISSING_UNKNOWN
    spellings = np.array(words, object)
    sizes = np.diff(tree.levels[1:]).tolist()
    sizes[0] += adds_unknown
    sizes += [0] * (len(sizes) == 1)  # KenLM refuses a model of unigrams alone

    def lines(nodes: Ints, length: int) -> str:
        parents, tokens = tree.parents(nodes), tree.tokens[nodes]
        probabilities = estimates.seen(parents, nodes) * ((tokens != SOS) | (length > 1))
        columns = [_log10(probabilities), spellings[tokens]]
        for _ in range(length - 1):
            parents, tokens = tree.parents(parents), tree.tokens[parents]
            columns.insert(1, spellings[tokens])
        line = "%.7g\t" + " ".join(["%s"] * length)
        if length < tree.longest:
            columns.append(_log10(np.where(tree.followers(nodes) > 0, estimates.backoffs[nodes], 1)))
            line += "\t%.7g"
        return "".join(map((line + "\n").__mod__, zip(*(column.tolist() for column in columns), strict=True)))

    with atomic_write(path) as file:
        counts = "".join(f"ngram {length}={size}\n" for length, size in enumerate(sizes, 1))
        file.write(f"{NOTE}{json.dumps(_note(model))}\n\\data\\\n{counts}".encode())
        for length in range(1, len(sizes) + 1):
            file.write(b"\n\\%d-grams:\n" % length)
            if length == 1 and adds_unknown:
                file.write(f"{_log10(np.array([estimates.unknown]))[0]:.7g}\t{UNK}\n".encode())
            start, end = tree.levels[length : length + 2] if length <= tree.longest else (0, 0)
            for first in range(start, end, _LINES):
                progress("Saving", first / len(tree))
                file.write(lines(np.arange(first, min(end, first + _LINES)), length).encode())
                check_model_size(path, file.tell())
        file.write(b"\n\\end\\\n")
        check_model_size(path, file.tell())


def _log10(values: Floats) -> Floats:
    logs: Floats = np.log10(np.maximum(values, 10.0**LOG_ZERO))
    return logs


def _note(model: NgramModel) -> dict[str, Any]:
    tokenizer, rules = model.tokenizer, model.tokenizer.detokenizer.rules
    vocabulary, layout = tokenizer.vocabulary, tokenizer.layout
    marks = np.flatnonzero(~vocabulary.is_word & (layout.tokens == "words"))
    items = {"split": layout.split, "tokens": layout.tokens}

    def spelt(keys: Ints) -> list[list[str]]:
        pairs = vocabulary.word_array[np.column_stack(np.divmod(keys, len(rules.marks)))].tolist()
        return [pair for pair in pairs[:_NOTED_PAIRS] if len("".join(pair)) <= _NOTED_LENGTH]

    return {
        "version": VERSION,
        "reading": {**items, "lower": tokenizer.lower, "language": tokenizer.language},
        "quotes": rules.quotes,
        "stops": bool(rules.stop_after[UNKNOWN]),
        "hugs_left": vocabulary.word_array[marks[rules.attaches_left[marks]]].tolist(),
        "hugs_right": vocabulary.word_array[marks[rules.attaches_right[marks]]].tolist(),
        **{name: spelt(getattr(rules, name)) for name in BIGRAM_TABLES},
    }
