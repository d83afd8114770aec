"""What the parts of a session share: the state, the events and the jobs."""

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress
from tui_textgen.session.events import EventBus, Notice, StateChanged, StatusChanged
from tui_textgen.session.jobs import Job, Jobs, Post
from tui_textgen.session.state import State


class Store:
    def __init__(self, state: State, post: Post) -> None:
        self._state = state
        self.events, self.jobs = EventBus(), Jobs(post, self.warn)
        self.activity = ""  # what is being done to the text, such as "Counting 40%"

    @property
    def state(self) -> State:
        return self._state

    def update(self, state: State) -> None:
        old, self._state = self._state, state
        if state != old:
            self.events.emit(StateChanged(old, state))

    def tell(self, message: str | None) -> None:
        if message:
            self.events.emit(Notice(message))

    def warn(self, problem: TextgenError | str) -> None:
        self.events.emit(Notice(problem if isinstance(problem, str) else problem.message, is_warning=True))

    def show_activity(self, activity: str = "") -> None:
        self.activity = activity
        self.events.emit(StatusChanged())

    def progress(self, job: Job) -> Progress:
        """Shows a job's progress as the activity."""

        def report(activity: str, done: float) -> None:
            job.checkpoint()
            if job.due() or activity.startswith("Loading"):  # those report once, and then take seconds
                job.post(self.show_activity, f"{activity} {done:.0%}" if done else activity)

        return report
