"""What the workbench gives the screens: the model, and the state of its text."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from tui_textgen.engine.figures import counted
from tui_textgen.engine.ngram.transitions import Transitions
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.ui.editing.pages import Pages

if TYPE_CHECKING:
    from tui_textgen.engine.vectors.predictor import VectorModel


@dataclass(frozen=True, eq=False, repr=False)
class Built:
    """The model, with all that the interface would otherwise have to compute on its own thread."""

    model: LanguageModel
    transitions: Transitions | None  # None for a pretrained model
    pages: Pages  # the same object for as long as the same document is open
    predictor: VectorModel | None = None  # takes the model's place; the counts then only label the heatmap
    run: tuple[int, float] | None = None  # which run the predictor is from, and how far along it was
    prompt: Prompt | None = None  # a pretrained model's: the editor's text
    problem: str = ""  # why that text cannot be its prompt

    @cached_property
    def facts(self) -> tuple[str, ...]:
        corpus = self.model.corpus
        if self.transitions is None:
            typed = [f"prompt of {counted(len(self.prompt.ids), 'token')}"] if self.prompt else []
            return f"{len(corpus.vocabulary) - 1:,} tokens known", *typed
        if corpus.layout.tokens == "chars":
            kinds = counted(len(corpus.vocabulary) - 2, "character")
        else:
            kinds = counted(int(corpus.vocabulary.is_word.sum()), "word")
        if not corpus.has_text and len(corpus.vocabulary) > 2:
            return (kinds,)
        return (
            counted(len(corpus), corpus.layout.split.removesuffix("s")),
            counted(corpus.token_count, "token"),
            kinds,
        )


@dataclass(frozen=True)
class Status:
    """What the Corpus pane says about the text."""

    document: Document
    pages: Pages
    dirty: bool
    activity: str
    read_only: bool
    is_prompt: bool
