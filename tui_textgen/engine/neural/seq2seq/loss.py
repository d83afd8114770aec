"""Cross-entropy over the target words, which is half of a training step's work.

Its gradient is the prediction less the truth. Written out, it can be taken a few rows at a time, within the
processor's cache.
"""

import torch
from torch import Tensor

from tui_textgen.engine.neural.seq2seq.network import Decoder

SMOOTHING = 0.1  # this much of the truth is spread over all words
_ROWS = 320


def cross_entropy_backward(decoder: Decoder, outputs: Tensor, wanted: Tensor) -> float:
    """Add the gradient of the summed loss to every weight. Returns the mean loss, unsmoothed."""
    with torch.no_grad():
        table = decoder.embed.weight.to(outputs.dtype)
        for_table, for_bias = torch.zeros_like(table), torch.zeros_like(decoder.bias)
        for_outputs, right = [], []
        for part, words in zip(torch.split(outputs, _ROWS), torch.split(wanted, _ROWS), strict=True):
            error, rows = decoder.scores(part, table).softmax(1), torch.arange(len(words))
            right.append(error[rows, words])
            error -= SMOOTHING / len(table)
            error[rows, words] -= 1 - SMOOTHING
            for_outputs.append(error @ table)
            for_table.addmm_(error.T, part)
            for_bias += error.sum(0)
    decoder.embed.weight.grad, decoder.bias.grad = for_table.float(), for_bias
    outputs.backward(torch.cat(for_outputs))  # type: ignore[no-untyped-call]
    return -torch.cat(right).float().clamp_min(1e-30).log().mean().item()
