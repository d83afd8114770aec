"""Finding the decoder's sentence for each of a batch of sources: by beam search, or by sampling."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tui_textgen.engine.arrays import Ints, Keys
from tui_textgen.engine.neural.seq2seq.loss import LABEL_SMOOTHING
from tui_textgen.engine.neural.seq2seq.network import Network
from tui_textgen.engine.sampling.categorical import sample_rows
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.logits import rows_of_logits
from tui_textgen.engine.sampling.noise import subkeys
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.stage import Memory, StepContext, TokenOf
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.vocabulary import EOS, SOS


@dataclass(frozen=True, eq=False)
class SourceBatch:
    """Sources of one length, to decode together."""

    sources: Tensor
    unknown_counts: Tensor  # how many words of each are outside the vocabulary
    max_tokens: int


def next_logits(network: Network, outputs: Tensor, history: Tensor, unknown_counts: Tensor) -> Tensor:
    """The logits, masked: no sentence is empty, or has more unknown words than its source has to copy."""
    scores, unknown = network.decoder.scores(outputs).float(), network.config.targets - 1
    scores[:, SOS] = -math.inf
    scores[:, EOS].masked_fill_((history == SOS).all(1), -math.inf)
    scores[:, unknown].masked_fill_((history == unknown).sum(1) >= unknown_counts, -math.inf)
    return scores


class _Hypotheses:
    """`width` partial sentences for each source that is not done."""

    def __init__(self, network: Network, batch: SourceBatch, width: int) -> None:
        self._network, self._width = network, width
        self._memory = network.encoder(batch.sources)
        self._state = network.decoder.start(self._memory).repeat_interleave(width, 2)
        self._unknown_counts = batch.unknown_counts.repeat_interleave(width)
        self.sources = torch.arange(len(batch.sources))
        self.tokens = torch.full((len(batch.sources) * width, 1), SOS)
        self.results: list[Ints] = [np.zeros(0, np.int64)] * len(batch.sources)

    def predict(self) -> Tensor:
        outputs, _, self._state = self._network.decoder(self.tokens[:, -1:], self._memory, self._state)
        return next_logits(self._network, outputs[:, 0], self.tokens, self._unknown_counts)

    def extend(self, parents: Tensor, tokens: Tensor, last_step: bool) -> Tensor:
        """Adds a token to each, and returns which sources are active. A finished one keeps its best."""
        self.tokens = torch.column_stack([self.tokens[parents], tokens])
        active = (tokens.view(-1, self._width) != EOS).any(1) & (not last_step)
        best = self.tokens[:: self._width]
        for source, row in zip(self.sources[~active].tolist(), best[~active], strict=True):
            self.results[source] = row[1 : 2 + int((row[1:] != EOS).sum())].numpy()
        rows = active.repeat_interleave(self._width)
        self._state = self._state[:, :, parents[rows]]
        if not active.all():
            self.sources, self._memory = self.sources[active], self._memory.select(active.nonzero()[:, 0])
            self.tokens, self._unknown_counts = self.tokens[rows], self._unknown_counts[rows]
        return active


def beam_search(network: Network, batch: SourceBatch, width: int) -> list[Ints]:
    """Keeps the `width` sentences of the best mean log-probability. A whole one ends in [EoS]."""
    beam = _Hypotheses(network, batch, width)
    totals = torch.full((len(batch.sources), width), -math.inf)
    totals[:, 0] = 0
    for step in range(batch.max_tokens):
        logp, tokens = beam.predict().log_softmax(1).topk(min(width, network.config.targets))
        # A finished sentence stays in the beam as it is, and so competes with longer ones.
        ended = beam.tokens[:, -1] == EOS
        logp[ended], logp[ended, 0], tokens[ended] = -math.inf, 0, EOS
        logp += totals.view(-1, 1)
        lengths = (beam.tokens != EOS).sum(1, keepdim=True)
        best = (logp / lengths).view(len(totals), -1).topk(width).indices
        totals, chosen = (part.view(len(totals), -1).gather(1, best) for part in (logp, tokens))
        parents = best // logp.shape[1] + width * torch.arange(len(totals))[:, None]
        chosen[totals == -math.inf] = EOS
        totals = totals[beam.extend(parents.ravel(), chosen.ravel(), step + 1 == batch.max_tokens)]
        if not len(totals):
            break
    return beam.results


def sample(
    network: Network,
    batch: SourceBatch,
    chain: Chain,
    token_of: TokenOf,
    keys: Keys,
    detokenizer: Detokenizer,
) -> list[Ints]:
    """Sentences sampled a token at a time, through the chain. `keys` holds each source's randomness."""
    sampled = _Hypotheses(network, batch, 1)
    memory: Memory = {}
    for step in range(batch.max_tokens):
        step_keys, indices = subkeys(keys[sampled.sources.numpy()], step), np.arange(len(sampled.sources))
        context = StepContext(token_of, step_keys, sampled.tokens[:, 1:].numpy(), 0, memory, detokenizer)
        _, after = chain.apply(rows_of(sampled.predict()), context)
        entries, tokens = sample_rows(after, indices, step_keys)
        is_last = step + 1 == batch.max_tokens
        going = sampled.extend(torch.from_numpy(indices), torch.from_numpy(tokens), is_last).numpy()
        if not going.any():
            break
        memory = {name: each[going] for name, each in chain.accept(memory, after.logp[entries]).items()}
    return sampled.results


def rows_of(logits: Tensor) -> Rows:
    """The rows to sample from. What `next_logits` rules out stays out, under thermal too.

    Label smoothing makes the network spread a tenth of its probability over all words. That would make
    every tenth word a random one, so whatever is near that floor is faded out.
    """
    logp, floor = logits.log_softmax(1), math.log(3 * LABEL_SMOOTHING / max(logits.shape[1], 30))
    return rows_of_logits((logits + functional.logsigmoid(4 * (logp - floor))).numpy())
