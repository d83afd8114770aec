"""Cross-entropy over the target words, which is half of a training step's work.

Its gradient is the prediction less the target. Written out, it can be computed a few rows at a time,
within the processor's cache.
"""

import torch
from torch import Tensor

from tui_textgen.engine.neural.seq2seq.network import Decoder

LABEL_SMOOTHING = 0.1  # this much of the target is spread over all words
_CHUNK = 320  # rows


def cross_entropy_backward(decoder: Decoder, outputs: Tensor, targets: Tensor) -> float:
    """Add the gradient of the summed loss to every weight. Returns the mean loss, unsmoothed."""
    with torch.no_grad():
        table = decoder.embed.weight.to(outputs.dtype)
        table_grad, bias_grad = torch.zeros_like(table), torch.zeros_like(decoder.bias)
        output_grads, target_probs = [], []
        for part, words in zip(torch.split(outputs, _CHUNK), torch.split(targets, _CHUNK), strict=True):
            error, rows = decoder.scores(part, table).softmax(1), torch.arange(len(words))
            target_probs.append(error[rows, words])
            error -= LABEL_SMOOTHING / len(table)
            error[rows, words] -= 1 - LABEL_SMOOTHING
            output_grads.append(error @ table)
            table_grad.addmm_(error.T, part)
            bias_grad += error.sum(0)
    decoder.embed.weight.grad, decoder.bias.grad = table_grad.float(), bias_grad
    outputs.backward(torch.cat(output_grads))  # type: ignore[no-untyped-call]
    return -torch.cat(target_probs).float().clamp_min(1e-30).log().mean().item()
