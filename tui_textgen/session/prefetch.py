"""Finds the numbers of the next sentences that satisfy the constraints, for the stream to replay."""

from collections import deque
from collections.abc import Callable

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.batch import SampleBatch
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.request import Request
from tui_textgen.session.jobs import Job, Jobs

_AT_ONCE, _REFILL_BELOW = 20, 5


class ConstraintPrefetcher:
    """Serves one model and one request."""

    def __init__(
        self,
        jobs: Jobs,
        model: LanguageModel,
        request: Request,
        given: set[str],
        changed: Callable[[], object],
    ) -> None:
        self._jobs, self._request, self._changed = jobs, request, changed
        self._given = given  # the texts that are not to come again, if they are to be unique
        self.model = model  # conditioned on the required words, once a search has ended
        self._is_conditioned = False
        self.numbers: deque[int] = deque()
        self.problem = ""  # why no sentence satisfies the constraints

    def refill(self, first: int) -> None:
        """Search on if few numbers are left: after those, or else from `first`."""
        if len(self.numbers) >= _REFILL_BELOW or self.problem or self._jobs.running("prefetch"):
            return
        model, request, is_conditioned = self.model, self._request, self._is_conditioned
        first = self.numbers[-1] + 1 if self.numbers else first

        def search(job: Job) -> SampleBatch:
            from tui_textgen.engine.sampling.generate import generate

            used = model if is_conditioned else model.conditioned(request, job.checkpoint)
            return next(generate(used, _AT_ONCE, request, first, job.checkpoint, self._given))

        self._jobs.start("prefetch", search, self._found, self._fail)

    def _found(self, batch: SampleBatch) -> None:
        self.model, self._is_conditioned = batch.model, True
        self.numbers.extend(batch.numbers.tolist())
        if self._request.constraints.unique:
            self._given.update(batch.texts())
        self._changed()

    def _fail(self, error: TextgenError) -> None:
        self.problem = error.message
        self._changed()
