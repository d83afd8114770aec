"""Finding the decoder's sentence for each of a batch of sources: by beam search, or by sampling."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tui_textgen.engine.arrays import Ints, Keys
from tui_textgen.engine.neural.seq2seq.loss import SMOOTHING
from tui_textgen.engine.neural.seq2seq.network import Network
from tui_textgen.engine.sampling.categorical import sample_rows
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.noise import subkeys
from tui_textgen.engine.sampling.rows import Logits, Rows
from tui_textgen.engine.sampling.stage import StepContext, TokenOf
from tui_textgen.engine.text.vocabulary import EOS, SOS


@dataclass(frozen=True, eq=False)
class Task:
    """Sources of one length."""

    sources: Tensor
    unknowns: Tensor  # how many words of each the network does not know
    most_tokens: int


def next_logits(network: Network, outputs: Tensor, so_far: Tensor, unknowns: Tensor) -> Tensor:
    """A sentence is never empty, and has the unknown word only while there is one left to carry over."""
    scores, unknown = network.decoder.scores(outputs).float(), network.shape.targets - 1
    scores[:, SOS] = -math.inf
    scores[:, EOS].masked_fill_((so_far == SOS).all(1), -math.inf)
    scores[:, unknown].masked_fill_((so_far == unknown).sum(1) >= unknowns, -math.inf)
    return scores


class _Hypotheses:
    """`width` sentences under way for each source that is not done."""

    def __init__(self, network: Network, task: Task, width: int) -> None:
        self._network, self._width = network, width
        self._memory = network.encoder(task.sources)
        self._state = network.decoder.start(self._memory).repeat_interleave(width, 2)
        self._unknowns = task.unknowns.repeat_interleave(width)
        self.sources = torch.arange(len(task.sources))
        self.tokens = torch.full((len(task.sources) * width, 1), SOS)
        self.results: list[Ints] = [np.zeros(0, np.int64)] * len(task.sources)

    def predict(self) -> Tensor:
        outputs, _, self._state = self._network.decoder(self.tokens[:, -1:], self._memory, self._state)
        return next_logits(self._network, outputs[:, 0], self.tokens, self._unknowns)

    def extend(self, parents: Tensor, tokens: Tensor, last_step: bool) -> Tensor:
        """Returns which sources go on. One is done when all its sentences are; its first is its result."""
        self.tokens = torch.column_stack([self.tokens[parents], tokens])
        going = (tokens.view(-1, self._width) != EOS).any(1) & (not last_step)
        for source, row in zip(
            self.sources[~going].tolist(), self.tokens[:: self._width][~going], strict=True
        ):
            self.results[source] = row[1 : 2 + int((row[1:] != EOS).sum())].numpy()
        rows = going.repeat_interleave(self._width)
        self._state = self._state[:, :, parents[rows]]
        if not going.all():
            self.sources, self._memory = self.sources[going], self._memory.chosen(going.nonzero()[:, 0])
            self.tokens, self._unknowns = self.tokens[rows], self._unknowns[rows]
        return going


def beam_search(network: Network, task: Task, width: int) -> list[Ints]:
    """Keeps the `width` sentences of the best mean log-probability. A whole one ends in [EoS]."""
    beam = _Hypotheses(network, task, width)
    totals = torch.full((len(task.sources), width), -math.inf)
    totals[:, 0] = 0
    for step in range(task.most_tokens):
        logp, tokens = beam.predict().log_softmax(1).topk(min(width, network.shape.targets))
        # A finished sentence stays in the beam as it is, and so competes with longer ones.
        ended = beam.tokens[:, -1] == EOS
        logp[ended], logp[ended, 0], tokens[ended] = -math.inf, 0, EOS
        logp += totals.view(-1, 1)
        lengths = (beam.tokens != EOS).sum(1, keepdim=True)
        best = (logp / lengths).view(len(totals), -1).topk(width).indices
        totals, chosen = (part.view(len(totals), -1).gather(1, best) for part in (logp, tokens))
        parents = best // logp.shape[1] + width * torch.arange(len(totals))[:, None]
        chosen[totals == -math.inf] = EOS
        totals = totals[beam.extend(parents.ravel(), chosen.ravel(), step + 1 == task.most_tokens)]
        if not len(totals):
            break
    return beam.results


def sample(network: Network, task: Task, chain: Chain, token_of: TokenOf, keys: Keys) -> list[Ints]:
    """One sample at each step, through the chain. `keys` holds each source's randomness."""
    sampled = _Hypotheses(network, task, 1)
    for step in range(task.most_tokens):
        own, places = subkeys(keys[sampled.sources.numpy()], step), np.arange(len(sampled.sources))
        rows = rows_of(sampled.predict())
        after = chain.run(rows, StepContext(token_of, own, sampled.tokens[:, 1:].numpy()))[-1][1]
        tokens = torch.from_numpy(sample_rows(after, places, own)[1])
        if not sampled.extend(torch.from_numpy(places), tokens, step + 1 == task.most_tokens).any():
            break
    return sampled.results


def rows_of(logits: Tensor) -> Rows:
    """For sampling. What `next_logits` rules out stays out, under thermal too.

    Training taught the network to spread a tenth of its probability over all words. Left in, that would make
    every tenth word a random one, so whatever is near that floor is faded out.
    """
    logp, floor = logits.log_softmax(1), math.log(3 * SMOOTHING / max(logits.shape[1], 30))
    faded = logp + functional.logsigmoid(4 * (logp - floor))
    return Rows.dense(faded.numpy(), zeros_stay=True, logits=Logits(logits.logsumexp(1).numpy()))
