"""Training against the clock, with an exam now and then."""

import time
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import count, zip_longest
from typing import Generic

import numpy as np
import torch
from sacrebleu.metrics.bleu import BLEU

from tui_textgen.engine.neural.precision import quick_precision
from tui_textgen.engine.neural.seq2seq.course import SMALL, Batch, Course, Model
from tui_textgen.engine.neural.seq2seq.loss import cross_entropy_backward
from tui_textgen.engine.neural.seq2seq.model import after_start
from tui_textgen.engine.settings import Decoding

_WARM_UP = 60  # steps
_FEWEST_STEPS = 400  # however few the examples, if there is time
_AVERAGE_EVERY, _AVERAGED_SHARE = 4, 0.1
_EXAMS = 12
_EXAM_SHARE = 0.07  # of the time, at most


@dataclass(frozen=True)
class Report:
    done: float
    seconds_left: float
    epoch: int
    loss: float  # lately, in nats a token
    bleu: float | None  # at the last exam
    examined: bool  # just now
    improved: bool  # so that `best` is new


class Trainer(Generic[Model]):
    """What is examined and kept is a running average of the weights, which is steadier than the last step."""

    def __init__(self, course: Course[Model], minutes: float, seed: int) -> None:
        self.course, self._budget = course, 60 * minutes
        self._random = np.random.default_rng(seed)
        self._dropout_state = torch.get_rng_state()  # kept apart from the caller's
        self._learner = course.model.network.train()
        self._average = deepcopy(self._learner).eval().requires_grad_(False)
        self._optimiser = torch.optim.AdamW(
            self._learner.parameters(), betas=(0.9, 0.98), weight_decay=course.weight_decay, fused=True
        )
        self.steps, self.seconds = 0, 0.0
        self.best: Model | None = None
        self.best_bleu = -1.0

    def snapshot(self) -> Model:
        """The model as it is now. Further training leaves it alone."""
        return replace(self.course.model, network=deepcopy(self._average))

    def train(self, spare_cores: int = 0) -> Iterator[Report]:
        """A report after each step. Time spent by the caller, as in a pause, is not counted."""
        # A small network gains nothing from threads, which wait for each other at every operation.
        usual = torch.get_num_threads()
        torch.set_num_threads(1 if self.course.size < SMALL else max(1, usual - spare_cores))
        try:
            yield from self._reports()
        finally:
            torch.set_num_threads(usual)

    def _reports(self) -> Iterator[Report]:
        loss, bleu, seen, done = 0.0, None, 0, 0.0
        exam_cost, next_exam, last_exam = 0.0, 0.5 / _EXAMS, 0.0
        clock = time.monotonic()
        for epoch in count(1):
            for batch in self.course.epoch(self._random):
                rate = self.course.rate * min((self.steps + 1) / _WARM_UP, 1 - done)
                loss += (self._step(batch, rate) - loss) / min(self.steps, 30)
                seen += len(batch.targets)
                self.seconds += time.monotonic() - clock
                learnt = min(seen / self.course.size / self.course.most_epochs, self.steps / _FEWEST_STEPS)
                done = min(1, max(learnt, (self.seconds + 1.5 * exam_cost) / self._budget))
                due = done == 1 or (
                    done >= next_exam and exam_cost <= _EXAM_SHARE * (self.seconds - last_exam)
                )
                improved = False
                if due:
                    clock = time.monotonic()
                    bleu, improved = self.examine()
                    exam_cost = time.monotonic() - clock
                    self.seconds += exam_cost
                    next_exam, last_exam = done + 1 / _EXAMS, self.seconds
                yield Report(done, self.seconds * (1 - done) / done, epoch, loss, bleu, due, improved)
                if done == 1:
                    return
                clock = time.monotonic()

    def examine(self) -> tuple[float, bool]:
        """BLEU of the likeliest word at each step, and whether this model is now the best."""
        model, exam = self.snapshot(), self.course.exam
        outputs = model.decode(exam.sources, Decoding(beam=1))
        answers = [output.tokens[: len(output.pieces) - 1] for output in outputs]
        score = corpus_bleu(answers, exam.references)
        # A small exam is too noisy to go back on.
        improved = score >= self.best_bleu or len(answers) < 200
        if improved:
            self.best, self.best_bleu = model, score
        return score, improved

    def _step(self, batch: Batch, rate: float) -> float:
        lengths = torch.tensor([len(target) for target in batch.targets])
        tokens, wanted = after_start(batch.targets), torch.from_numpy(np.concatenate(batch.targets))
        with quick_precision(), torch.random.fork_rng([]):
            torch.set_rng_state(self._dropout_state)
            outputs, _ = self._learner(batch.sources, tokens, torch.from_numpy(batch.source_of))
            self._dropout_state = torch.get_rng_state()
            outputs = outputs[torch.arange(tokens.shape[1]) < lengths[:, None]]
            self._optimiser.zero_grad()
            loss = cross_entropy_backward(self._learner.decoder, outputs, wanted)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        if self.steps % _AVERAGE_EVERY == 0:
            share = min(1, _AVERAGE_EVERY / (1 + _AVERAGED_SHARE * self.steps))
            for average, latest in zip(self._average.parameters(), self._learner.parameters(), strict=True):
                average.lerp_(latest.detach(), share)
        self.steps += 1
        return loss


def corpus_bleu(answers: Sequence[list[str]], references: Sequence[list[list[str]]]) -> float:
    """Over tokens as they are. Each answer may have any number of references."""

    def line(tokens: list[str]) -> str:
        return " ".join(token.replace(" ", "␣") for token in tokens)

    columns = list(zip_longest(*([line(tokens) for tokens in own] for own in references)))
    metric = BLEU(tokenize="none", effective_order=True, force=True)
    return float(metric.corpus_score([line(tokens) for tokens in answers], columns).score)
