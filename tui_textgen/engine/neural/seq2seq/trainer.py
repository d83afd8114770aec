"""Training within a time budget, with validation at intervals."""

import time
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import count, zip_longest

import numpy as np
import torch
from sacrebleu.metrics.bleu import BLEU

from tui_textgen.engine.neural.precision import mixed_precision
from tui_textgen.engine.neural.seq2seq.dataset import SMALL_DATASET, Batch, Dataset, Model
from tui_textgen.engine.neural.seq2seq.loss import cross_entropy_backward
from tui_textgen.engine.neural.seq2seq.model import decoder_inputs
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.training import Trainer, TrainingReport, Validation

_WARM_UP = 60  # steps
_MIN_STEPS = 400  # however few the examples, if there is time
_AVERAGE_EVERY, _AVERAGED_SHARE = 4, 0.1
_EXAMPLE_TOKENS = range(6, 11)
_VALIDATIONS = 12
_VALIDATION_SHARE = 0.07  # of the time, at most


class Seq2SeqTrainer(Trainer[Model]):
    """The model that it validates and keeps is a running average of the weights, which is steadier."""

    def __init__(self, dataset: Dataset[Model], minutes: float, seed: int, spare_cores: int = 0) -> None:
        self.dataset, self._budget = dataset, 60 * minutes
        self._random = np.random.default_rng(seed)
        self._dropout_state = torch.get_rng_state()  # kept apart from the caller's
        self._network = dataset.model.network.train()
        self._average = deepcopy(self._network).eval().requires_grad_(False)
        self._optimiser = torch.optim.AdamW(
            self._network.parameters(), betas=(0.9, 0.98), weight_decay=dataset.weight_decay, fused=True
        )
        self.steps, self.notices, self._spare_cores = 0, dataset.notices, spare_cores
        sources = sorted(dataset.validation.sources, key=lambda each: len(each.labels) not in _EXAMPLE_TOKENS)
        self.examples = [source.text for source in sources]
        self.best: Model | None = None
        self.best_bleu = -1.0

    def snapshot(self) -> Model:
        return replace(self.dataset.model, network=deepcopy(self._average))

    def result(self) -> Model:
        assert self.best
        return self.best

    def train(self, progress: Progress = silent) -> Iterator[TrainingReport]:
        # A small network gains nothing from threads, which wait for each other at every operation.
        usual = torch.get_num_threads()
        torch.set_num_threads(1 if self.dataset.size < SMALL_DATASET else max(1, usual - self._spare_cores))
        try:
            yield from self._reports()
        finally:
            torch.set_num_threads(usual)

    def _reports(self) -> Iterator[TrainingReport]:
        loss, bleu, seen, done = 0.0, None, 0, 0.0
        cost, next_at, last_at = 0.0, 0.5 / _VALIDATIONS, 0.0
        clock = time.monotonic()
        for epoch in count(1):
            for batch in self.dataset.epoch(self._random):
                rate = self.dataset.learning_rate * min((self.steps + 1) / _WARM_UP, 1 - done)
                loss += (self._step(batch, rate) - loss) / min(self.steps, 30)
                seen += len(batch.targets)
                self.seconds += time.monotonic() - clock
                work = min(seen / self.dataset.size / self.dataset.max_epochs, self.steps / _MIN_STEPS)
                done = min(1, max(work, (self.seconds + 1.5 * cost) / self._budget))
                due = done == 1 or (done >= next_at and cost <= _VALIDATION_SHARE * (self.seconds - last_at))
                if due:
                    clock = time.monotonic()
                    bleu = self.validate()
                    cost = time.monotonic() - clock
                    self.seconds += cost
                    next_at, last_at = done + 1 / _VALIDATIONS, self.seconds
                name = self.dataset.validation.name
                score = None if bleu is None else Validation(name, bleu, self.best_bleu, due)
                left = self.seconds * (1 - done) / done
                yield TrainingReport(done, self.steps, epoch, None, loss, left, validation=score)
                if done == 1:
                    return
                clock = time.monotonic()

    def validate(self) -> float:
        """The validation BLEU, by greedy decoding. The best model so far is kept."""
        model, validation = self.snapshot(), self.dataset.validation
        outputs = model.decode(validation.sources, DecodingOptions(beam=1))
        hypotheses = [output.tokens[: len(output.pieces) - 1] for output in outputs]
        score = corpus_bleu(hypotheses, validation.references)
        # A small validation set is too noisy to prefer an earlier model by.
        if score >= self.best_bleu or len(hypotheses) < 200:
            self.best, self.best_bleu = model, score
        return score

    def _step(self, batch: Batch, rate: float) -> float:
        lengths = torch.tensor([len(target) for target in batch.targets])
        tokens, targets = decoder_inputs(batch.targets), torch.from_numpy(np.concatenate(batch.targets))
        with mixed_precision(), torch.random.fork_rng([]):
            torch.set_rng_state(self._dropout_state)
            outputs, _ = self._network(batch.sources, tokens, torch.from_numpy(batch.source_of))
            self._dropout_state = torch.get_rng_state()
            outputs = outputs[torch.arange(tokens.shape[1]) < lengths[:, None]]
            self._optimiser.zero_grad()
            loss = cross_entropy_backward(self._network.decoder, outputs, targets)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        if self.steps % _AVERAGE_EVERY == 0:
            share = min(1, _AVERAGE_EVERY / (1 + _AVERAGED_SHARE * self.steps))
            for average, latest in zip(self._average.parameters(), self._network.parameters(), strict=True):
                average.lerp_(latest.detach(), share)
        self.steps += 1
        return loss


def corpus_bleu(hypotheses: Sequence[list[str]], references: Sequence[list[list[str]]]) -> float:
    """BLEU over the tokens as they are. Each hypothesis may have any number of references."""

    def line(tokens: list[str]) -> str:
        return " ".join(token.replace(" ", "␣") for token in tokens)

    columns = list(zip_longest(*([line(tokens) for tokens in group] for group in references)))
    metric = BLEU(tokenize="none", effective_order=True, force=True)
    return float(metric.corpus_score([line(tokens) for tokens in hypotheses], columns).score)
