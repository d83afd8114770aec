"""Linear layers whose weights are laid out once for oneDNN.

Writing a token is little but multiplying each weight by a few numbers, and this does it several times faster
than torch's general product. Its sums also come out the same in any batch, so a seed's sentences do not
depend on how many are drawn together.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

_USUAL_ROWS = 20


class PackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _USUAL_ROWS)
        self.bias = bias

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        padded = rows.expand(2, -1) if len(rows) == 1 else rows  # a lone row would be summed in another order
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            padded.contiguous(), self.weight, self.bias, "none", [], ""
        )
        return outputs[: len(rows)].view(*inputs.shape[:-1], -1)


def pack_linear_layers(network: nn.Module) -> None:
    """Leaves alone a layer whose owner uses the weights directly, as state-space models do."""
    if not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return
    for owner in list(network.modules()):
        if owner is network or type(owner).__name__.endswith(("Attention", "MLP")):
            children: dict[str, Any] = dict(owner.named_children())
            for name, layer in children.items():
                if type(layer) in (nn.Linear, Conv1D):
                    weight = layer.weight.T if type(layer) is Conv1D else layer.weight
                    setattr(owner, name, PackedLinear(weight, layer.bias))
