"""What each value of a setting does to a model's texts, measured by sampling some."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import number_text
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.batch import SampleBatch
from tui_textgen.engine.sampling.chain import Chain, parameters
from tui_textgen.engine.sampling.generate import check_generation, check_model, generate
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.parameters import Number
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.stage import Needs
from tui_textgen.engine.settings import MAX_TOKENS, Constraints, check_count, option_name
from tui_textgen.engine.text.vocabulary import EOS, SOS


@dataclass(frozen=True)
class Effort:
    """How finely a kind of model is swept."""

    values: int  # at most
    counts: tuple[int, ...]  # of texts for each value, from the first curve to the last
    shortest: int  # tokens in a text of the first curve, at least
    temperatures: tuple[float, float]  # besides 0


QUICK = Effort(22, (20, 200), MAX_TOKENS, (0.1, 10))
SLOW = Effort(9, (1, 3, 8), 8, (0.4, 2))  # above 2, a pretrained model writes nothing but noise
_THERMAL_TEMPERATURES = 0.001, 10  # it does all its changing far below 1
_FIRST_VALUES, _LENGTH_RATIO = 5, 4


@dataclass(frozen=True)
class SweepPoint:
    value: float
    repetition: float  # the mean of the texts' own
    diversity: float  # how many different pairs of tokens they use, in effect: 2 to the pairs' entropy
    likelihood: float  # the mean over texts of the model's probability for each token (geometric mean)
    finished: float  # the share that ended by themselves
    new: float | None  # the share that are not copied; None without the corpus


@dataclass(frozen=True, eq=False)
class SweepProgress:
    """The curves so far. All the points are of as many texts, and as long, so that they can be compared."""

    values: list[float]  # all that are to be measured
    points: list[SweepPoint]  # in the order of the values
    refusals: Mapping[float, str]  # why each of the values that are left out is
    count: int  # of texts for each value; 1 if no more could differ
    length: int  # at which they were cut
    is_exact: bool  # False where a server's texts may differ from the whole model's
    is_final: bool = False


def settings() -> dict[str, Number]:
    """Those that can be swept, by keyword."""
    return {name: each for name, each in parameters().items() if isinstance(each, Number)}


def setting_named(option: str) -> str:
    """The keyword for `top-p`, `top_p` or `--top-p`."""
    typed = str(option).lstrip("-").replace("-", "_")
    if (name := "temperature" if typed in ("T", "temp") else typed) in settings():
        return name
    names = ", ".join(option_name(name)[2:] for name in settings())
    raise TextgenError(
        f"--vary takes a sampling option that is a number, not {option!r}. Choose from {names}."
    )


def effort_for(model: LanguageModel) -> Effort:
    return SLOW if model.is_slow else QUICK


def default_values(model: LanguageModel, chain: Chain, name: str) -> list[float]:
    """Those that the keys step through, or an even choice of them. The neutral value is always one."""
    parameter, effort = settings()[name], effort_for(model)
    steps = list(parameter.steps)
    if name == "temperature":
        low, high = _THERMAL_TEMPERATURES if chain.method == "thermal" else effort.temperatures
        steps = [step for step in steps if step == 0 or low <= step <= high]
    values = {*_evenly(steps, effort.values), parameter.default or 0}
    return sorted(values, key=lambda value: (parameter.zero_is_no_limit and not value, value))


def check_sweep(
    chain: Chain, name: str, values: Sequence[float] | None, count: int | None, max_tokens: int | None
) -> None:
    """All that can be checked without the model."""
    check_count("-n", count, 1)
    check_generation(1, max_tokens)
    if values is not None and not len(values):
        raise TextgenError("--values is empty. Give some numbers, such as 0.5,1,2, or leave it out.")
    for value in values or ():
        chain.with_options(**{name: value})


@dataclass(eq=False, repr=False)
class _Texts:
    """Those sampled so far under one chain."""

    chain: Chain
    length: int
    batches: list[SampleBatch] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(map(len, self.batches))

    @property
    def have_ended(self) -> bool:
        return all(batch.ended.all() for batch in self.batches)

    @property
    def is_certain(self) -> bool:
        """Whether no other text can come. T = 0 is not enough, as counts have ties, which are drawn for."""
        is_random = Needs.RANDOMNESS in self.chain.needs
        return bool(self.batches) and not is_random and bool(self.batches[0].logprobs[0] == 0)


class Sweep:
    """Every value uses the same random numbers, so the curves are smooth with few texts."""

    def __init__(
        self, model: LanguageModel, request: Request, name: str, values: Sequence[float] | None = None
    ) -> None:
        """A value that is given must suit the model. Of the default ones, any that do not are left out."""
        check_model(model)
        self._model, self._request = model, replace(request, constraints=Constraints(), wants_likelihood=True)
        self._name, self._texts = name, dict[object, _Texts]()
        self.refusals: dict[float, str] = {}
        wanted = default_values(model, request.chain, name) if values is None else values
        for value in wanted:
            try:
                check_model(model, self._chain(value))
            except TextgenError as error:
                if values is not None:
                    raise
                self.refusals[value] = error.message
        self.values = [value for value in wanted if value not in self.refusals]
        if not self.values:
            raise TextgenError(self.refusals[wanted[0]])
        self._caveat = next(filter(None, (model.notice(self._chain(value)) for value in self.values)), "")

    @property
    def notices(self) -> list[str]:
        """Of what the values bring about, such as that they do nothing while their sampler is off."""
        known = set(self._request.chain.caveats())
        caveats = (each for value in self.values for each in self._chain(value).caveats())
        notices = [each for each in dict.fromkeys(caveats) if each not in known]
        notices.append(self._caveat)
        if self.refusals:
            values, reason = ", ".join(map(number_text, self.refusals)), next(iter(self.refusals.values()))
            notices.append(f"{option_name(self._name)} {values} cannot be tried: {reason}")
        return notices

    def points(self, count: int | None = None, progress: Progress = silent) -> list[SweepPoint]:
        """At full length. They are what `refining` ends with."""
        count, length = count or effort_for(self._model).counts[-1], self._request.max_tokens
        return list(self._measured(self.values, count, length, progress))

    def refining(self, progress: Progress = silent) -> Iterator[SweepProgress]:
        """A coarse curve, and then better ones: longer texts, more values, and last more texts."""
        effort, lengths = effort_for(self._model), [self._request.max_tokens]
        while lengths[0] >= _LENGTH_RATIO * effort.shortest:
            lengths.insert(0, lengths[0] // _LENGTH_RATIO)
        few, length = _evenly(self.values, _FIRST_VALUES), lengths[-1]
        points: dict[float, SweepPoint] = {}

        def so_far(count: int, length: int) -> SweepProgress:
            ordered = [points[value] for value in self.values if value in points]
            return SweepProgress(self.values, ordered, self.refusals, count, length, not self._caveat)

        def adding(values: list[float], length: int) -> Iterator[SweepProgress]:
            for point in self._measured(values, effort.counts[0], length, progress):
                points[point.value] = point
                yield so_far(effort.counts[0], length)

        def replacing(count: int, length: int) -> SweepProgress:
            points.update({each.value: each for each in self._measured([*points], count, length, progress)})
            return so_far(count, length)

        yield from adding(few, lengths[0])
        yield from (replacing(effort.counts[0], each) for each in lengths[1:])
        yield from adding([value for value in self.values if value not in few], length)
        yield from (replacing(count, length) for count in effort.counts[1:])
        is_one_text = all(texts.is_certain for texts in self._texts.values())
        yield replace(so_far(1 if is_one_text else effort.counts[-1], length), is_final=True)

    def _chain(self, value: float) -> Chain:
        return self._request.chain.with_options(**{self._name: value})

    def _measured(
        self, values: Sequence[float], count: int, length: int, progress: Progress
    ) -> Iterator[SweepPoint]:
        for place, value in enumerate(values):

            def report(*_: object, place: int = place) -> None:
                progress(f"value {place + 1} of {len(values)}", place / len(values))

            yield self._point(value, self._sampled(self._chain(value), count, length, report))

    def _sampled(self, chain: Chain, count: int, length: int, progress: Progress) -> list[SampleBatch]:
        """Only the texts that are lacking are sampled."""
        effect = *chain.active, *chain.texts  # equal for values that cannot differ
        texts = self._texts.get(effect)
        if texts is None or (texts.length < length and not texts.have_ended):
            texts = self._texts[effect] = _Texts(chain, length)
        texts.length, request = length, replace(self._request, chain=chain, max_tokens=length)
        while (done := texts.count) < count and not texts.is_certain:
            wanted = 1 if chain.temperature == 0 and not done else count - done
            texts.batches += generate(self._model, wanted, request, done, progress)
        return texts.batches

    def _point(self, value: float, batches: list[SampleBatch]) -> SweepPoint:
        def mean(parts: list[np.ndarray]) -> float:
            return float(np.concatenate(parts).mean())

        return SweepPoint(
            value,
            mean([batch.repetitions() for batch in batches]),
            _diversity(batches),
            mean([_likelihoods(batch) for batch in batches]),
            mean([batch.ended for batch in batches]),
            None if self._model.corpus is None else mean([batch.are_novel() for batch in batches]),
        )


def _evenly(values: list[float], most: int) -> list[float]:
    places = np.linspace(0, len(values) - 1, min(most, len(values)))
    return [values[round(place)] for place in places.tolist()]


def _likelihoods(batch: SampleBatch) -> Floats:
    steps = np.diff(batch.offsets) - len(batch.prompt.ids) + batch.ended
    likelihoods: Floats = np.exp(batch.model_logprobs / steps)
    return likelihoods


def _diversity(batches: list[SampleBatch]) -> float:
    pairs = []
    for batch in batches:
        firsts = np.insert(batch.ids, batch.offsets[:-1], SOS).astype(np.int64)
        pairs.append(firsts << 32 | (np.insert(batch.ids, batch.offsets[1:], EOS) + 1))
    counts = np.unique(np.concatenate(pairs), return_counts=True)[1]
    shares = counts / counts.sum()
    return float(np.exp(-(shares * np.log(shares)).sum()))
