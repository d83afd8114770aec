"""Runs a slow model in a worker thread, for the states whose rows the interface is waiting for."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

import numpy as np

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.session.jobs import Job, Jobs


class InferenceWorker:
    """One thread serves a model for as long as it is open, as torch sets up its own threads anew for each."""

    def __init__(
        self, jobs: Jobs, answered: Callable[[], object], failed: Callable[[TextgenError], object]
    ) -> None:
        self._jobs, self._answered, self._failed = jobs, answered, failed
        self._model: LanguageModel | None = None
        self._queue: SimpleQueue[int] = SimpleQueue()
        self._requested: set[int] = set()

    def request(self, model: LanguageModel, state: int) -> None:
        if model is not self._model:
            self._model, self._queue, self._requested = model, SimpleQueue(), set()
            queue = self._queue
            self._jobs.start("inference", lambda job: self._serve(job, model, queue), failed=self._failed)
        if state not in self._requested:
            self._requested.add(state)
            self._queue.put(state)

    def stop(self) -> None:
        self._jobs.cancel("inference")
        self._model = None

    def retry(self) -> None:
        """After a failure, requests are ignored until this, or each repaint would repeat it."""
        if not self._jobs.running("inference"):
            self._model = None

    def _serve(self, job: Job, model: LanguageModel, queue: SimpleQueue[int]) -> None:
        while True:
            job.checkpoint()
            with suppress(Empty):
                state = queue.get(timeout=0.2)
                model.rows(np.array([state]))
                job.post(self._done, state)

    def _done(self, state: int) -> None:
        self._requested.discard(state)
        self._answered()
