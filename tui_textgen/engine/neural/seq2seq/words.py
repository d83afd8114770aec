"""A network's vocabulary: the markers, a corpus's commonest tokens, and last the unknown word."""

from dataclasses import dataclass, replace

import numpy as np

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.cleaning import clean
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.detokenizer_rules import DetokenizerRules
from tui_textgen.engine.text.prompt import NO_PROMPT
from tui_textgen.engine.text.vocabulary import EOS, MARKERS, UNK, UNKNOWN, Vocabulary

_MAX_WORDS = 16_000  # every target word costs time at every step


@dataclass(frozen=True, eq=False, repr=False)
class Words:
    detokenizer: Detokenizer
    reading: ReadOptions  # how the training text was read, and so how new text is

    @classmethod
    def of(cls, corpus: Corpus, counts: Ints, min_count: int) -> "Words":
        """`counts` are those of the training examples."""
        vocabulary, rules = corpus.vocabulary, corpus.tokenizer.detokenizer.rules
        common = np.argsort(-counts, kind="stable")[: int((counts >= min_count).sum())]
        common = common[(common > EOS) & (common != corpus.tokenizer.unknown)]
        kept = np.concatenate([range(EOS + 1), common[:_MAX_WORDS]])
        words = [*vocabulary.word_array[kept], UNK]
        own = Vocabulary(words, np.append(counts[kept], 0), np.append(vocabulary.is_word[kept], True))
        tables = rules.marks, rules.attaches_left, rules.attaches_right, rules.stop_after
        marks, left, right, stops = (table[np.append(kept, [UNKNOWN, UNKNOWN])] for table in tables)
        # Flickr8k and its like come with a space before these.
        left[:-1] |= [word in (".", ",") for word in words]
        own_rules = DetokenizerRules(rules.quotes, marks, left, right, stops, np.zeros(0, np.int64))
        return cls(Detokenizer(own, own_rules), replace(corpus.tokenizer.reading, split="lines"))

    def __len__(self) -> int:
        return len(self.words)

    @property
    def words(self) -> list[str]:
        return self.detokenizer.vocabulary.words

    @property
    def unknown(self) -> int:
        return len(self) - 1

    def token_of(self, word: str) -> int:
        """The id of a word or a marker as the user types it, or UNKNOWN."""
        token = self.detokenizer.vocabulary.id_of(clean(word.lower() if self.reading.lower else word))
        return MARKERS.index(word) if token == UNKNOWN and word in MARKERS else token

    def items(self, corpus: Corpus) -> list[Ints]:
        """Each of a corpus's items in these ids, with its markers."""
        words = [word.lower() if self.reading.lower else word for word in corpus.vocabulary.words]
        ids = np.array(self.detokenizer.vocabulary.ids_of(words))
        ids[ids == UNKNOWN], ids[: EOS + 1] = self.unknown, range(EOS + 1)
        return np.split(ids[corpus.ids], corpus.offsets[1:-1])[: len(corpus)]

    def pieces(self, tokens: Ints, ended: bool, copied: dict[int, str]) -> list[str]:
        """The text that each token adds, then the ending. `copied` has words that replace some tokens."""
        tokens = tokens.copy()
        tokens[list(copied)] = self.unknown
        pieces = self.detokenizer.pieces(tokens, np.array([0, len(tokens)]), np.array([ended]), NO_PROMPT)
        for step, word in copied.items():
            pieces[step] = pieces[step].replace(UNK, word)
        return [*pieces[:-1], pieces[-1][:-1]]
