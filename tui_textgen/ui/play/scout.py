"""Finds, in a worker thread, the next sentences that satisfy the constraints, for the stream to play back."""

from collections.abc import Callable

from tui_textgen.engine import models
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.generate import Request, generate
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.ui.jobs import Job, Jobs
from tui_textgen.ui.play.feed import Feed

_AHEAD = 20


class Scout:
    def __init__(self, jobs: Jobs, feed: Feed, changed: Callable[[], object]) -> None:
        self._jobs, self._feed, self._changed = jobs, feed, changed
        self._task: tuple[LanguageModel, Request] | None = None
        self._guided: LanguageModel | None = None

    def look(self, model: LanguageModel | None, request: Request) -> None:
        """Call whenever a setting changes, and whenever the stream may have run out."""
        task, feed = (model, request) if model and request.constraints else None, self._feed
        if task != self._task:
            self._task, self._guided = task, None
            self._jobs.cancel("scout")
            feed.expect(waits=task is not None)
        if task and feed.needs_more and not self._jobs.running("scout"):
            self._start(*task, self._guided, feed.first_unplanned)

    def _start(self, model: LanguageModel, request: Request, known: LanguageModel | None, first: int) -> None:
        def work(job: Job) -> tuple[LanguageModel, list[int]]:
            def progress(stage: str, done: float) -> None:
                job.checkpoint()

            guided = known or models.guided(model, request, progress)
            return guided, next(generate(guided, _AHEAD, request, first, progress)).numbers.tolist()

        def found(result: tuple[LanguageModel, list[int]]) -> None:
            self._guided = result[0]
            self._feed.plan(*result, request)
            self._changed()

        def failed(error: TextgenError) -> None:
            self._feed.problem = error.message
            self._changed()

        self._jobs.start("scout", work, found, failed)
