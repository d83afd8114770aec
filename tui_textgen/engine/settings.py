"""Every setting but the samplers', with its default and its range. `--help` reads it, so it has no numpy."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal, get_args

from tui_textgen.engine.errors import TextgenError

Split = Literal["auto", "sentences", "lines", "paragraphs", "stanzas", "none"]
Tokens = Literal["auto", "words", "spaces", "chars"]
Method = Literal["freezing", "thermal", "gumbel"]
Smoothing = Literal["none", "add-k", "witten-bell", "kneser-ney"]
Algorithm = Literal["skipgram", "cbow", "glove", "svd", "lsa"]
Objective = Literal["negative", "hierarchical", "softmax"]
Architecture = Literal["plain", "bidirectional", "attention", "stacked"]

ARCHITECTURES: tuple[Architecture, ...] = get_args(Architecture)
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)
OBJECTIVES: tuple[Objective, ...] = get_args(Objective)
SMOOTHINGS: tuple[Smoothing, ...] = get_args(Smoothing)
SPLITS: tuple[Split, ...] = get_args(Split)
TOKENS: tuple[Tokens, ...] = get_args(Tokens)
METHODS: tuple[Method, ...] = get_args(Method)
MAX_CONTEXT = 9
MAX_TOKENS = 200  # in a sentence, unless the user allows more
PRETRAINED_TOKENS = 40  # the same for a pretrained model, which seldom stops by itself
REPLY_TOKENS = 512  # the same for a chat model's reply
RUNNING_CHARACTERS = 1000  # the same for a stanza or a running text that is spelt by character
MAX_TOKENS_LIMIT = 100_000
MAX_PASSAGE = 500  # sentences or lines
BEAM, MAX_BEAM = 5, 50
IMAGE_MODEL = "microsoft/resnet-50"


def check_range(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not low <= value <= high:  # NaN fails every comparison
        allowed = f"{low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"
        raise TextgenError(f"{name} must be {allowed}, not {value}.")


def check_count(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not isinstance(value, Integral):
        raise TextgenError(f"{name} must be a whole number, not {value}.")
    check_range(name, value, low, high)


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise TextgenError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


@dataclass(frozen=True)
class ReadOptions:
    """How files become tokens. `None` and "auto" mean that it is detected from the text."""

    split: Split = "auto"
    tokens: Tokens = "auto"
    lower: bool = False
    encoding: str | None = None
    language: str | None = None
    column: str | None = None
    author: tuple[str, ...] = ()  # whose messages or speeches to keep; everyone's if there are none
    verbatim: bool = False

    def __post_init__(self) -> None:
        names = (self.author,) if isinstance(self.author, str) else tuple(self.author or ())
        object.__setattr__(self, "author", names)
        if not all(isinstance(name, str) and name.strip() for name in names):
            raise TextgenError("--author takes a name.")
        if self.column is not None:
            object.__setattr__(self, "column", str(self.column))
        check_choice("--split", self.split, SPLITS)
        check_choice("--tokens", self.tokens, TOKENS)
        if self.language is not None and not (self.language.isalpha() and len(self.language) in (2, 3)):
            raise TextgenError(f"--language takes a code such as en, fr or ja, not {self.language!r}.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, ValueError):
                raise TextgenError(
                    f"--encoding {self.encoding} is unknown. Try utf-8, utf-16, cp1252 or shift_jis."
                ) from None


@dataclass(frozen=True)
class NgramOptions:
    """How a corpus becomes an n-gram model. A context of `None` is chosen by the size of the corpus.

    A smoothing of `None` is none, but Kneser-Ney for the `score` command and for an ARPA file.
    """

    context: int | None = None
    smoothing: Smoothing | None = None
    add_k: float = 1.0
    weights: tuple[float, ...] = ()  # each source's share of the sentences

    def __post_init__(self) -> None:
        check_count("--context", self.context, 0, MAX_CONTEXT)
        check_choice("--smoothing", "none" if self.smoothing is None else self.smoothing, SMOOTHINGS)
        check_range("--add-k", self.add_k, 1e-9, 1000)
        object.__setattr__(self, "weights", tuple(self.weights))
        for weight in self.weights:
            check_range("Each of --weights", weight, 1e-6, 1_000_000)

    @classmethod
    def chosen(
        cls,
        context: int | None = None,
        smoothing: Smoothing | None = None,
        add_k: float | None = None,
        weights: Sequence[float] | None = None,
    ) -> "NgramOptions":
        """From the options as they were given: `add_k` alone chooses add-k."""
        shares = () if weights is None else tuple(weights)
        if add_k is None:
            return cls(context, smoothing, weights=shares)
        if smoothing not in (None, "add-k"):
            raise TextgenError("--add-k is for --smoothing add-k.")
        return cls(context, "add-k", add_k, shares)

    def smoothed_by_default(self) -> "NgramOptions":
        return replace(self, smoothing=self.smoothing or "kneser-ney")


@dataclass(frozen=True)
class Constraints:
    """What every generated text must satisfy."""

    novel: bool = False
    max_overlap: int | None = None
    contains: str = ""
    ends_with: str = ""
    min_tokens: int | None = None
    max_chars: int | None = None
    sentences: int | None = None
    lines: int | None = None
    unique: bool = False

    def __post_init__(self) -> None:
        check_count("--sentences", self.sentences, 1, MAX_PASSAGE)
        check_count("--lines", self.lines, 1, MAX_PASSAGE)
        if self.sentences and self.lines:
            raise TextgenError("Give --sentences or --lines, not both.")
        check_count("--max-overlap", self.max_overlap, 1)
        check_count("--min-tokens", self.min_tokens, 0)
        check_count("--max-chars", self.max_chars, 1)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def length(self) -> int:
        """In sentences or lines."""
        return self.sentences or self.lines or 1


@dataclass(frozen=True)
class ChatOptions:
    """Whether a prompt is a message to answer. With `chat` at None, it is if the model has a template."""

    chat: bool | None = None
    system: str = ""

    def __post_init__(self) -> None:
        if self.system and self.chat is False:
            raise TextgenError("--system is for a chat, and this is told not to be one. Give one of the two.")

    def applies(self, has_template: bool) -> bool:
        if not has_template and (self.chat or self.system):
            option = "--system" if self.system else "--chat"
            raise TextgenError(f"{option} needs a model with a chat template, and this one has none.")
        return has_template and self.chat is not False


PLAIN_PROMPT = ChatOptions(chat=False)


def option_name(field: str) -> str:
    return "--" + field.replace("_", "-")


@dataclass(frozen=True)
class EmbeddingOptions:
    """How word vectors are learnt. `None` scales the value to the corpus."""

    algorithm: Algorithm = "skipgram"
    objective: Objective = "negative"
    next_word: bool = False  # predict just the next token, markers and punctuation included
    dim: int | None = None
    window: int = 5
    epochs: int | None = None
    negative: int = 5
    subsample: float | None = None
    min_count: int | None = None
    learning_rate: float | None = None
    threads: int | None = None
    seed: int | None = None
    images: str | None = None  # a folder of images, for multi-modal skip-gram
    captions: str | None = None
    image_model: str | None = None

    def __post_init__(self) -> None:
        for name in ("images", "captions", "image_model"):
            if (path := vars(self)[name]) is not None:
                object.__setattr__(self, name, os.fspath(path))
                if self.images is None:
                    raise TextgenError(f"{option_name(name)} needs --images, the folder of the images.")
        if self.images is not None and not self.is_word2vec:
            raise TextgenError("--images is for --algorithm skipgram and cbow.")
        check_choice("--algorithm", self.algorithm, ALGORITHMS)
        check_choice("--objective", self.objective, OBJECTIVES)
        if not self.is_word2vec and (self.next_word or self.objective != "negative"):
            raise TextgenError("--objective and --next-word are for --algorithm skipgram and cbow.")
        check_count("--dim", self.dim, 1, 1024)
        check_count("--window", self.window, 1, 100)
        check_count("--epochs", self.epochs, 1, 100_000)
        check_count("--negative", self.negative, 1, 100)
        check_range("--subsample", self.subsample, 0, 1)
        check_count("--min-count", self.min_count, 1)
        check_range("--learning-rate", self.learning_rate, 1e-6, 1_000_000)
        check_count("--threads", self.threads, 1, 256)
        check_count("--seed", self.seed, 0)

    @property
    def is_word2vec(self) -> bool:
        return self.algorithm in ("skipgram", "cbow")


@dataclass(frozen=True)
class Seq2SeqOptions:
    """How a translator or a captioner is trained."""

    architecture: Architecture = "attention"
    minutes: float = 5
    seed: int | None = None

    def __post_init__(self) -> None:
        check_choice("--architecture", self.architecture, ARCHITECTURES)
        check_range("--minutes", self.minutes, 0.001, 100_000)
        check_count("--seed", self.seed, 0)
