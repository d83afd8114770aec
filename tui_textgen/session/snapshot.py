"""The model as the screens see it."""

from dataclasses import dataclass
from functools import cached_property

from tui_textgen.engine.formatting import counted
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.transitions import TransitionTable
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.session.pages import Pages


@dataclass(frozen=True, eq=False, repr=False)
class ModelSnapshot:
    """The model, with all that the interface would otherwise have to compute on its own thread."""

    model: LanguageModel
    pages: Pages  # the same object for as long as the same document is open
    transitions: TransitionTable | None = None
    prompt: Prompt | None = None  # the editor's text, where that is the prompt
    problem: str = ""  # why the model cannot write
    run: tuple[int, float] | None = None  # the training run that it is from, and how far along that was

    @property
    def can_write(self) -> bool:
        return not self.problem and not self.model.is_empty

    @cached_property
    def facts(self) -> tuple[str, ...]:
        corpus, tokenizer = self.model.corpus, self.model.tokenizer
        if corpus is None and self.transitions is None:
            typed = [f"prompt of {counted(len(self.prompt.history), 'token')}"] if self.prompt else []
            return f"vocabulary of {len(tokenizer.vocabulary) - 1:,}", *typed
        if tokenizer.layout.tokens == "chars":
            kinds = counted(len(tokenizer.vocabulary) - 2, "character")
        else:
            kinds = counted(int(tokenizer.vocabulary.is_word.sum()), "word")
        if corpus is None:
            return (kinds,)
        items = counted(len(corpus), tokenizer.layout.item)
        return items, counted(corpus.token_count, "token"), kinds
