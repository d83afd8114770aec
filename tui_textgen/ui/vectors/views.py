"""The Vectors screen's large pane: the map, one of the matrices, or a single update."""

from typing import TYPE_CHECKING

from textual.widget import Widget

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.settings import Training
from tui_textgen.ui.jobs import Job
from tui_textgen.ui.vectors.matrices import (
    MatrixPane,
    cosine_grid,
    singular_grid,
    sparse_grid,
    vectors_grid,
)
from tui_textgen.ui.vectors.update import UpdatePane
from tui_textgen.ui.vectors.word_map import WordMap
from tui_textgen.ui.widgets.number_grid import NumberGrid

if TYPE_CHECKING:
    from tui_textgen.engine.vectors.lesson import Update
    from tui_textgen.ui.vectors.screen import VectorsScreen

_VIEWS = ("map", "Co-occurrence", "PPMI", "Vectors", "Cosine similarity", "Singular values")


class VectorViews:
    def __init__(self, screen: "VectorsScreen") -> None:
        self._screen, self._lab = screen, screen.lab
        self.panes = self.map, self.matrix, self.lesson = WordMap(), MatrixPane(), UpdatePane()
        self.matrix.display = self.lesson.display = False
        self.view = "map"
        self._counted_for: object = None
        self._counted: dict[str, NumberGrid] = {}
        self._problem = ""
        self._stepped = 0, -1  # the run, and the place in its text

    @property
    def current(self) -> Widget:
        return {"map": self.map, "update": self.lesson}.get(self.view, self.matrix)

    def show(self, view: str) -> None:
        had_focus, self.view = self.current.has_focus, view
        for pane in self.panes:
            pane.display = pane is self.current
        if had_focus:
            self._screen.set_focus(self.current)
        self.matrix.reset_zoom()
        self.update()

    def show_next(self) -> None:
        run = self._lab.training_run
        views = _VIEWS if getattr(run and run.trainer, "singular_values", None) is not None else _VIEWS[:-1]
        self.show(views[(views.index(self.view) + 1) % len(views)] if self.view in views else "map")

    def update(self) -> None:
        self.map.run = run = self._lab.training_run
        if self.current is not self.matrix:
            return
        grid, placeholder = None, "Press t to train word vectors."
        if self.view in ("Co-occurrence", "PPMI"):
            self._count()
            grid, placeholder = self._counted.get(self.view), self._problem or "Counting…"
        elif self.view == "Singular values":
            values = getattr(run and run.trainer, "singular_values", None)
            grid, placeholder = (
                None if values is None else singular_grid(values),
                "Only SVD and LSA have them.",
            )
        elif run and run.vectors:
            grid = (vectors_grid if self.view == "Vectors" else cosine_grid)(run.vectors)
        same_shape = grid and self.matrix.grid and grid.shape == self.matrix.grid.shape
        self.matrix.empty_title = self.view
        self.matrix.show(grid, None if same_shape else (0, 0), placeholder)

    def zoom(self, step: int) -> None:
        (self.matrix if self.current is self.matrix else self.map).zoom(step)

    def find(self, word: str) -> bool:
        run, grid = self._lab.training_run, self.matrix.grid
        if self.current is self.matrix and isinstance(grid, NumberGrid):
            if word not in grid.rows:
                raise TextgenError(f"“{word}” has no row here.")
            self.matrix.move_to(grid.rows.index(word), self.matrix.cursor[1])
        elif run and run.vectors:
            self.map.go_to(word)
            self._screen.queries.field.value = word
            self.show("map")
        else:
            raise TextgenError("There are no vectors yet. Press t to train some.")
        return True

    def step(self) -> None:
        run, lab = self._lab.training_run, self._lab
        if run is None or run.trainer is None or not run.trainer.training.is_word2vec:
            lab.tell("Train skip-gram or CBOW first, with t. Stop it early to see larger updates.")
            return
        trainer = run.trainer
        # A book opens with its title and contents, so begin in the middle.
        place = self._stepped[1] if self._stepped[0] == run.number else len(trainer.lexicon.text) // 2

        def work(job: Job) -> "Update":
            from tui_textgen.engine.vectors.lesson import next_update

            def compiling(stage: str, _: float) -> None:
                if job.due():
                    job.tell(setattr, self.lesson, "message", f"{stage}…")

            return next_update(trainer, place, lab.seed, compiling)  # type: ignore[arg-type]

        def done(update: "Update") -> None:
            self._stepped, self.lesson.update = (run.number, update.place), update

        self.show("update")
        lab.jobs.start("update", work, done, lambda error: lab.warn(error.message))

    def _count(self) -> None:
        lab = self._lab
        training = Training(window=lab.training.window, min_count=lab.training.min_count)
        if lab.built is None or (corpus := lab.built.model.corpus, training) == self._counted_for:
            return
        self._counted_for, self._counted, self._problem = (corpus, training), {}, ""

        def work(job: Job) -> dict[str, NumberGrid]:
            from tui_textgen.engine.vectors.cooccurrence import cooccurrence, ppmi
            from tui_textgen.engine.vectors.lexicon import build_lexicon

            lexicon = build_lexicon(corpus, training)
            counts = cooccurrence(lexicon, training.window, False, lambda *_: job.checkpoint())
            return {
                name: sparse_grid(f"{name} · window {training.window}", lexicon.words, matrix, power)
                for name, matrix, power in (("Co-occurrence", counts, 0.3), ("PPMI", ppmi(counts), 0.5))
            }

        def done(grids: dict[str, NumberGrid]) -> None:
            self._counted = grids
            self.update()

        def failed(error: TextgenError) -> None:
            self._problem = error.message
            self.update()

        lab.jobs.start("count", work, done, failed)
