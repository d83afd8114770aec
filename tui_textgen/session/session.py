"""A session: its parts, and the commands that change its state or involve several of them."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm import chat
from tui_textgen.engine.registry import kind_of
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.comparison import Comparison
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.settings import (
    MAX_CONTEXT,
    PLAIN_PROMPT,
    SMOOTHINGS,
    ChatOptions,
    Constraints,
    NgramOptions,
    ReadOptions,
)
from tui_textgen.session import analyses
from tui_textgen.session.builder import ModelBuilder
from tui_textgen.session.command import generate_command
from tui_textgen.session.computation import Computation
from tui_textgen.session.document import OpenDocument
from tui_textgen.session.drafts import AbandonedDraft, abandoned_drafts
from tui_textgen.session.events import LeftoversFound, RowSelected
from tui_textgen.session.items import StreamItem
from tui_textgen.session.jobs import Job, Post
from tui_textgen.session.launch import Launch
from tui_textgen.session.recovery import AbandonedModel, abandoned_models, keep_favourites, keep_unsaved
from tui_textgen.session.seq2seq import Seq2SeqRuns
from tui_textgen.session.snapshot import ModelSnapshot
from tui_textgen.session.state import State
from tui_textgen.session.steering import Steering
from tui_textgen.session.store import Store
from tui_textgen.session.stream import Stream
from tui_textgen.session.vectors import VectorRuns

if TYPE_CHECKING:
    from tui_textgen.engine.export.format import Export

# The four of Yuji Okamoto's article on sharpening and smoothing probabilities.
EXPERIMENTS: dict[str, dict[str, Any]] = {
    "plain": {},
    "freezing at 0.1": {"temperature": 0.1},
    "freezing at 2": {"temperature": 2},
    "thermal at 1": {"method": "thermal"},
}


class Session:
    """Use it from one thread only. `post` is how its jobs get back to that thread."""

    def __init__(self, launch: Launch, post: Post) -> None:
        self.launch = launch
        self._store = store = Store(launch.state, post)
        self.events, self.jobs, self.update = store.events, store.jobs, store.update
        self.tell, self.warn = store.tell, store.warn
        self.document = OpenDocument(store, launch.stdin)
        self.builder = ModelBuilder(store, self.document)
        self.stream = Stream(store, self.builder)
        self.steering = Steering(store, self.stream)
        self.vectors, self.seq2seq = VectorRuns(store, launch), Seq2SeqRuns(store, launch.pairs)
        self.score = Computation(store, "score", analyses.score)
        self.sweep = Computation(store, "sweep", analyses.sweep)
        self.cooccurrence = Computation(store, "cooccurrence", analyses.cooccurrence)
        self.word2vec_update = Computation(store, "word2vec update", analyses.word2vec_update)
        self.image_features = Computation(store, "image features", analyses.image_features)
        # Queued, or a network in training would have each answer cancelled by the next request.
        self.decoded = Computation(store, "decode", analyses.decode, queued=True)
        self.selected_row: Comparison | None = None
        self.leftovers: list[AbandonedDraft | AbandonedModel] = []  # newest first
        self.last_command = ""

    @property
    def state(self) -> State:
        return self._store.state

    @property
    def snapshot(self) -> ModelSnapshot | None:
        return self.builder.snapshot

    @property
    def activity(self) -> str:
        return self._store.activity

    @property
    def has_unsaved_work(self) -> bool:
        return self.document.pages.dirty or bool(self.vectors.unsaved or self.seq2seq.unsaved)

    @property
    def decoding(self) -> DecodingOptions:
        state = self.state
        if state.beam_search:
            return DecodingOptions(beam=state.beam)
        return DecodingOptions(state.chain, seed=state.noise_seed)

    def start(self) -> None:
        def find(_: Job) -> list[AbandonedDraft | AbandonedModel]:
            return [*abandoned_drafts(), *abandoned_models(self.vectors), *abandoned_models(self.seq2seq)]

        def found(leftovers: list[AbandonedDraft | AbandonedModel]) -> None:
            self.leftovers = sorted(leftovers, key=lambda each: -each.time)
            if leftovers:
                self.events.emit(LeftoversFound())

        self.document.open(self.state.sources, self.state.reading)
        if self.launch.vectors:
            self.vectors.open(self.launch.vectors, at_start=True)
        if self.launch.network:
            self.seq2seq.open(self.launch.network, at_start=True)
        elif self.launch.pairs:
            self.seq2seq.train()
        self.jobs.start("leftovers", find, found)

    def close(self) -> list[str]:
        """Stop all work, and keep what is unsaved for the next session. Returns what to tell the user."""
        self.events.unsubscribe_all()
        self.jobs.cancel_all()
        self.vectors.stop()
        messages = [self.document.close(), keep_unsaved(self.vectors), keep_unsaved(self.seq2seq)]
        if self.stream.history.has_unsaved_favourites:
            messages.append(keep_favourites(self.stream.history.written(favourites=True)))
            self.stream.history.has_unsaved_favourites = False  # it may be closed twice
        return list(filter(None, messages))

    def discard_unsaved_work(self) -> None:
        self.document.discard_edits()
        self.vectors.discard_unsaved()
        self.seq2seq.discard_unsaved()

    def set_sampling(self, **options: Any) -> None:
        """Change some parameters of the chain, by their keywords."""
        self.set_chain(self.state.chain.with_options(**options))

    def set_chain(self, chain: Chain) -> None:
        self.update(replace(self.state, chain=chain))

    def set_max_tokens(self, count: Any) -> None:
        self.update(replace(self.state, max_tokens=count))

    def toggle_pause(self) -> None:
        if self.document.is_prompt and self.snapshot and self.snapshot.problem:
            self.builder.rebuild()  # a server that could not read the prompt may be back
            self.stream.pause(False)
        else:
            self.stream.pause(not self.stream.paused)

    def toggle_pin(self) -> None:
        self.update(replace(self.state, pinned=None if self.state.pinned else self.state.chain))

    def refresh_noise(self) -> None:
        self.update(replace(self.state, noise=self.state.noise + 1))

    def set_ngram(self, options: NgramOptions) -> None:
        if self.document.may_change():
            self.update(replace(self.state, ngram=options))

    def step_context(self, step: int) -> None:
        options, table = self.state.ngram, self.snapshot and self.snapshot.transitions
        context = step + (options.context if options.context is not None else table.context if table else 1)
        if 0 <= context <= MAX_CONTEXT:
            self.set_ngram(replace(options, context=context))

    def next_smoothing(self) -> None:
        place = SMOOTHINGS.index(self.state.ngram.smoothing or "none") + 1
        self.set_ngram(replace(self.state.ngram, smoothing=SMOOTHINGS[place % len(SMOOTHINGS)]))

    def run_experiment(self, name: str) -> None:
        """On `pen`, beside the plain model, with every other setting at its default."""
        chain, pinned = Chain.of(**EXPERIMENTS[name]), Chain() if EXPERIMENTS[name] else None
        defaults = replace(self.state, ngram=NgramOptions(), constraints=Constraints(), prompt="")
        self.update(replace(defaults, chain=chain, pinned=pinned))
        self.stream.pause(False)
        self.document.open(("pen",), ReadOptions())

    def select_row(self, row: Comparison | None) -> None:
        self.selected_row = row
        self.events.emit(RowSelected())

    def toggle_vector_training(self) -> None:
        corpus = self.builder.corpus
        if self.vectors.active:
            self.vectors.stop()
        elif self.document.is_prompt:
            self.tell("Word vectors are learnt from a corpus, and this is a prompt. Open one with ctrl+o.")
        elif not self.builder.is_settled:
            self.tell("The corpus is still being read.")
        elif corpus is None:
            self.tell("Word vectors are learnt from a corpus, and this model has none. Open one with ctrl+o.")
        else:
            self.vectors.train(corpus, self.document.details.name)

    def toggle_vector_model(self) -> bool:
        """Predict with the selected run, or with the counts again. False if that cannot be done."""
        run, trainer, snapshot = self.vectors.selected, self.vectors.word2vec, self.snapshot
        if snapshot is None or (snapshot.run and (run is None or snapshot.run == (run.number, run.done))):
            self.builder.rebuild()
        elif run is None or run.model is None or trainer is None:
            self.tell("Only a skip-gram or CBOW run predicts words. Train one first.")
            return False
        elif trainer.corpus is not self.builder.corpus:
            self.tell("The corpus has changed since that run. Train again.")
            return False
        else:
            self.builder.use_vectors(trainer, (run.number, run.done))
        return True

    async def save_model(self, path: Path) -> None:
        from tui_textgen.engine.ngram.saved import save_model

        assert self.snapshot
        await asyncio.to_thread(save_model, self.snapshot.model, path)
        self.tell(f"Saved {path}.")

    async def export(self, runtime: str) -> "Export":
        """The chain, in that runtime's own form."""
        from tui_textgen.engine.export.formats import FORMATS
        from tui_textgen.engine.export.writing import export

        state, document, model = self.state, self.document, self.snapshot.model if self.snapshot else None
        has_system = document.is_chat and FORMATS[runtime].keeps_system
        system = chat.as_options(document.prompt_text)[0] if has_system else ""
        source = state.sources[0] if document.model else ""
        return await asyncio.to_thread(export, state.chain, runtime, model, source, system, state.max_tokens)

    def generate_command(self) -> str:
        """The command line that gives the stream's sentences."""
        state = self.state
        if self.snapshot and self.snapshot.run:
            raise TextgenError("generate writes from counts, and this stream is from vectors.")
        if self.document.pages.dirty or not state.sources:
            raise TextgenError("The command reads a file, so save the corpus first (ctrl+s).")
        if self.document.is_chat:
            system, prompt = chat.as_options(self.document.prompt_text)
            state = replace(state, prompt=prompt, chat=ChatOptions(system=system))
        elif self.document.is_prompt:
            state = replace(state, prompt=self.document.prompt_text)
        if not ((kind := kind_of(state.sources[0])) and kind.takes_device):
            state = replace(state, device=None)
        self.last_command = generate_command(
            state, max(10, self.stream.history.count), self.document.model is None
        )
        return self.last_command

    def chat_with(self, reply: StreamItem | None) -> str:
        """The chat's transcript with this reply kept in it, ready for the next message."""
        if not self.document.is_chat:
            raise TextgenError("Only a chat model's reply can be answered.")
        if reply is None or reply.sentence is None:
            raise TextgenError("No reply is finished yet.")
        if not self.builder.is_settled or reply.prompt != self.stream.prompt:
            raise TextgenError("That reply is to an earlier version of the chat. Wait for a new one.")
        return chat.with_reply(self.document.prompt_text, reply.sentence.text)

    def toggle_chat(self) -> str:
        """Use the model's chat template, or stop using it. Returns the text for the editor."""
        document = self.document
        ChatOptions(chat=True).applies(bool(document.model and document.model.tokenizer.has_template))
        self.update(replace(self.state, chat=PLAIN_PROMPT if document.is_chat else ChatOptions()))
        return (chat.editable if document.is_chat else chat.last_message)(document.prompt_text)

    def find_copied_run(self, item: StreamItem | None, found: Callable[[int, int, int], object]) -> None:
        """`found` gets the page, the start and the end of a sentence's longest run from the corpus."""
        from tui_textgen.session.locate import search_pages

        pages, model = self.document.pages, self.stream.model
        if not (item and item.sentence and item.copied and model):
            self.tell("There is no copied run to jump to.")
            return
        tokens = item.sentence.tokens[item.copied.start : item.copied.stop]
        text, any_case = pages.snapshot(), model.tokenizer.lower
        self.jobs.start(
            "find run",
            lambda job: search_pages(text, tokens, any_case, job.checkpoint),
            lambda place: pages is self.document.pages and found(*place),
        )
