"""Runs a slow model in a worker thread, for the states whose rows the interface is waiting for."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

import numpy as np

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.session.jobs import Job, Jobs

PATIENCE = 2  # seconds without an answer, before the user is told what is being waited for


class InferenceWorker:
    """One thread serves a model for as long as it is open, as torch sets up its own threads anew for each."""

    def __init__(self, jobs: Jobs, changed: Callable[[], object], failed: Callable[[], object]) -> None:
        """`changed` is called when rows have come, and when there is a new `status`, such as a failure's."""
        self._jobs, self._changed, self._failed = jobs, changed, failed
        self._model: LanguageModel | None = None
        self._queue: SimpleQueue[list[int]] = SimpleQueue()
        self._requested: set[int] = set()
        self.status = ""  # why no rows are coming

    def request(self, model: LanguageModel, *states: int) -> None:
        """States that are requested together are run together, so a server keeps each text in its cache."""
        if model is not self._model:
            self._model, self._queue, self._requested, self.status = model, SimpleQueue(), set(), ""
            queue = self._queue
            self._jobs.start("inference", lambda job: self._serve(job, model, queue), failed=self._fail)
        if new := [state for state in dict.fromkeys(states) if state not in self._requested]:
            if not self._requested:
                self._watch(model)
            self._requested.update(new)
            self._queue.put(new)

    def stop(self) -> None:
        self._jobs.cancel("inference", "patience")
        self._model, self.status = None, ""

    def retry(self) -> None:
        """After a failure, requests are ignored until this, or each repaint would repeat it.

        A silent server is asked again too: one that is shutting down may hold a request for minutes.
        """
        if not self._jobs.running("inference") or (self.status and self._model and self._model.top_tokens):
            self.stop()

    def _serve(self, job: Job, model: LanguageModel, queue: SimpleQueue[list[int]]) -> None:
        while True:
            job.checkpoint()
            with suppress(Empty):
                states = queue.get(timeout=0.2)
                model.rows(np.array(states))
                job.post(self._done, model, states)

    def _watch(self, model: LanguageModel) -> None:
        def tell(_: None) -> None:
            self.status = f"Waiting for the {'server' if model.top_tokens else 'model'}…"
            self._changed()

        self._jobs.start("patience", lambda job: job.sleep(PATIENCE), tell)

    def _done(self, model: LanguageModel, states: list[int]) -> None:
        self._requested.difference_update(states)
        self._jobs.cancel("patience")
        self.status = ""
        if self._requested:
            self._watch(model)
        self._changed()

    def _fail(self, error: TextgenError) -> None:
        self._jobs.cancel("patience")
        self.status = f"{error.message} Press space to go on."
        self._failed()
        self._changed()
