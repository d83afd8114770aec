"""From text to a model's token ids, and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import silent
from tui_textgen.engine.settings import PLAIN_PROMPT, ChatOptions, ReadOptions
from tui_textgen.engine.text.balance import MARKS, OPENER_OF
from tui_textgen.engine.text.cleaning import clean, one_line
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.detokenizer_rules import is_balanced
from tui_textgen.engine.text.items import encode_items
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.vocabulary import MARKERS, SOS, UNK, UNKNOWN, Vocabulary

_LONGEST_PHRASE = 12


@dataclass(frozen=True, eq=False, repr=False)
class Tokenizer:
    """By words, characters or spaces, as a corpus was read."""

    vocabulary: Vocabulary
    detokenizer: Detokenizer
    layout: Layout
    lower: bool = False
    language: str = "en"
    reserves_unk: bool = False  # `<unk>` stands for unknown words, as it always does with `--tokens spaces`
    opening: tuple[int, ...] = ()  # the line ends after which a running text is taken up

    @property
    def reading(self) -> ReadOptions:
        """The options that read more text in the same way."""
        return ReadOptions(self.layout.split, self.layout.tokens, self.lower, language=self.language)

    @property
    def is_endless(self) -> bool:
        """Whether its texts go on until they are stopped, and seldom reach `[EoS]`."""
        return self.layout.split == "none"

    @property
    def has_template(self) -> bool:
        """For chats."""
        return False

    @cached_property
    def unknown(self) -> int:
        """The id of the token that stands for all unknown words, or UNKNOWN if there is none."""
        reserved = self.reserves_unk or self.layout.tokens == "spaces"
        return self.vocabulary.words.index(UNK) if reserved and UNK in self.vocabulary.words else UNKNOWN

    def prepare(self) -> None:
        """Build now the indexes that are otherwise built on first use."""
        _ = self.vocabulary.id_of(""), self.detokenizer.spellings

    def context_text(self, tokens: Sequence[int], label: Callable[[str], str]) -> str:
        """A few tokens on one line, with `label` to spell each."""
        separator = "" if self.layout.tokens == "chars" else " "
        return separator.join(label(self.vocabulary.words[token]) for token in tokens)

    def token_of(self, word: str) -> int:
        """The id of a word or a marker as the user types it, or UNKNOWN."""
        word = clean(word)
        token = self.vocabulary.id_of(word.lower() if self.lower else word)
        return MARKERS.index(word) if token == UNKNOWN and word in MARKERS else token

    def prompt(self, text: str, options: ChatOptions = PLAIN_PROMPT) -> Prompt:
        """Tokenize the start of a sentence as the corpus was."""
        options.applies(has_template=False)
        line = (
            "\n".join(map(one_line, text.split("\n"))).lstrip()
            if self.layout.keeps_line_ends
            else one_line(text)
        )
        if not line:
            return Prompt(context=self.opening) if self.opening else NO_PROMPT
        part = Rope(line), Layout("none" if "\n" in line else "lines", self.layout.tokens, None)
        encoded, _ = encode_items([part], self.lower, self.language, silent)
        tokens = [encoded.vocabulary.words[token] for token in encoded.ids[1:-1]]
        if encoded.stops[0]:
            abbreviation = self.vocabulary.id_of(tokens[-1] + ".") != UNKNOWN
            tokens[-1:] = [tokens[-1] + "."] if abbreviation else [tokens[-1], "."]
        if self.layout.tokens == "chars" and text[-1].isspace() and line[-1] != "\n":
            line, tokens = line + " ", [*tokens, " "]

        # Where [EoS] carries every full stop, one in the prompt can only start the model afresh.
        carried = self.layout.tokens == "words" and self.layout.split == "sentences"
        pairs = enumerate(pairwise([*tokens, ""]), 1)
        starts = [place for place, (token, after) in pairs if token == "." and after not in OPENER_OF]
        start = starts[-1] if carried and starts else 0
        ids = tuple(map(self.vocabulary.id_of, tokens))
        if self.layout.tokens == "chars":  # Ma can only mean ma, to a list of names in lower case
            ids = tuple(
                id_ if id_ != UNKNOWN else self.vocabulary.id_of(token.swapcase())
                for token, id_ in zip(tokens, ids, strict=True)
            )
        unknown = [token for token, id_ in zip(tokens[start:], ids[start:], strict=True) if id_ == UNKNOWN]
        marks = tuple(token for token in tokens if token in MARKS and is_balanced(self.layout))
        closed = line.endswith(".")
        notice = f"The corpus lacks {self._listed(unknown)}, so the model backs off to a shorter context."
        context = self.opening + ids[start:]
        return Prompt(line, tuple(tokens), ids, context, marks, closed, notice if unknown else None)

    def sent(self, prompt: Prompt) -> list[tuple[int, str]]:
        """The id and the spelling of each token that the model reads before it writes."""
        spellings = prompt.tokens[len(prompt.ids) - len(prompt.context) + len(self.opening) :]
        opening = [(token, self.vocabulary.words[token]) for token in (SOS, *self.opening)]
        return [*opening, *zip(prompt.context[len(self.opening) :], spellings, strict=True)]

    def phrase(self, text: str) -> tuple[int, ...]:
        """The ids of some words that a sentence is required to have."""
        prompt = self.prompt(text.strip())
        ids = prompt.ids[:-1] if prompt.ids[1:] and not prompt.context else prompt.ids  # without a full stop
        if self.unknown != UNKNOWN and self.unknown in ids:
            raise TextgenError(f"{UNK} stands for unknown words, and is never generated.")
        unknown = [token for token, id_ in zip(prompt.tokens, ids, strict=False) if id_ == UNKNOWN]
        if unknown:
            raise TextgenError(f"The corpus lacks {self._listed(unknown)}, so the model cannot write it.")
        if len(ids) > _LONGEST_PHRASE:
            raise TextgenError(
                f"A required phrase may be {_LONGEST_PHRASE} tokens long, and this is {len(ids)}."
            )
        return ids

    def _listed(self, unknown: list[str]) -> str:
        def described(word: str) -> str:
            spellings = word.lower(), word.capitalize()
            cased = [other for other in spellings if self.vocabulary.id_of(other) >= 0]
            return f"“{word}” (only “{cased[0]}”)" if cased else f"“{word}”"

        return ", ".join(map(described, list(dict.fromkeys(unknown))[:8]))
