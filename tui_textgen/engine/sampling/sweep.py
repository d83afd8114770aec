"""What each temperature does to a model's sentences, measured by sampling some."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.batch import SampleBatch
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.generate import generate
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.vocabulary import EOS, SOS

SENTENCES = 200
FEW_SENTENCES = 8  # from a slow model
MAX_TOKENS = 40
_POINTS = 17


@dataclass(frozen=True)
class SweepPoint:
    temperature: float
    new: float  # the share of sentences that are not copied; NaN without the corpus
    diversity: float  # how many different pairs of tokens they use, in effect: 2 to the pairs' entropy
    likelihood: float  # the mean over sentences of the model's probability for each token (geometric mean)


def sweep_range(chain: Chain) -> tuple[float, float]:
    """Thermal does all its changing far below 1."""
    return (0.001, 10) if chain.method == "thermal" else (0.1, 10)


def sweep_temperature(
    model: LanguageModel, chain: Chain, prompt: Prompt, seed: int, progress: Progress = silent
) -> Iterator[SweepPoint]:
    """Every temperature uses the same random numbers, so the curves are smooth with few sentences."""
    count = FEW_SENTENCES if model.is_slow else SENTENCES
    for temperature in np.geomspace(*sweep_range(chain), _POINTS).tolist():
        request = Request(chain.with_options(temperature=temperature), seed, prompt, MAX_TOKENS)
        batch = next(generate(model, count, request, progress=progress))  # fewer, after a long prompt
        steps = np.diff(batch.offsets) - len(prompt.ids) + batch.ended
        new = np.nan if model.corpus is None else model.corpus.runs.is_novel(batch.ids, batch.offsets).mean()
        likelihood = np.exp(batch.model_logprobs / steps).mean()
        yield SweepPoint(temperature, float(new), _diversity(batch), float(likelihood))


def _diversity(batch: SampleBatch) -> float:
    firsts = np.insert(batch.ids, batch.offsets[:-1], SOS).astype(np.int64)
    seconds = np.insert(batch.ids, batch.offsets[1:], EOS)
    counts = np.unique(firsts << 32 | (seconds + 1), return_counts=True)[1]
    shares = counts / counts.sum()
    return float(np.exp(-(shares * np.log(shares)).sum()))
