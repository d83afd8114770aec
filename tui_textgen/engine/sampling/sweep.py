"""What each temperature does to a model's sentences, measured by drawing some."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.drawn import Drawn
from tui_textgen.engine.sampling.generate import Request, generate
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import Sampling
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.vocabulary import EOS, SOS

SENTENCES = 200
FEW_SENTENCES = 8  # from a model that has to be run for every token
MAX_TOKENS = 40
_POINTS = 17


@dataclass(frozen=True)
class SweepPoint:
    temperature: float
    new: float  # the share of sentences that are not copied; NaN without the corpus
    diversity: float  # how many different pairs of tokens they use, in effect: 2 to the pairs' entropy
    likelihood: float  # the mean over sentences of the model's probability for each token (geometric mean)


def sweep_range(sampling: Sampling) -> tuple[float, float]:
    """Thermal does all its changing far below 1."""
    return (0.001, 10) if sampling.method == "thermal" else (0.1, 10)


def sweep(
    model: LanguageModel, sampling: Sampling, prompt: Prompt, seed: int, progress: Progress = silent
) -> Iterator[SweepPoint]:
    """Every temperature uses the same random draws, so the curves are smooth with few sentences."""
    count = SENTENCES if model.state_count else FEW_SENTENCES
    for temperature in np.geomspace(*sweep_range(sampling), _POINTS).tolist():
        request = Request(replace(sampling, temperature=temperature), seed, prompt, MAX_TOKENS)
        drawn = next(generate(model, count, request, progress=progress))  # fewer, after a long prompt
        draws = np.diff(drawn.offsets) - len(prompt.ids) + drawn.ended
        new = model.corpus.runs.is_novel(drawn.ids, drawn.offsets).mean() if model.corpus.has_text else np.nan
        yield SweepPoint(
            temperature, float(new), _diversity(drawn), float(np.exp(drawn.model_logprobs / draws).mean())
        )


def _diversity(drawn: Drawn) -> float:
    firsts = np.insert(drawn.ids, drawn.offsets[:-1], SOS).astype(np.int64)
    seconds = np.insert(drawn.ids, drawn.offsets[1:], EOS)
    counts = np.unique(firsts << 32 | (seconds + 1), return_counts=True)[1]
    shares = counts / counts.sum()
    return float(np.exp(-(shares * np.log(shares)).sum()))
