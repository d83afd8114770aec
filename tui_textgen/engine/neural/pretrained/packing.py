"""Linear layers whose weights are laid out once for oneDNN.

Generating a token is mostly multiplying each weight by a few numbers, and this does it several times faster
than torch's general product. Its sums also come out the same in any batch, so a seed's sentences do not
depend on how many are sampled together.
"""

import platform
import sys
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

_USUAL_ROWS = 20


class PackedLinear(nn.Module):
    def __init__(self, layer: Any) -> None:
        super().__init__()
        self._transposed, self.bias = type(layer) is Conv1D, layer.bias
        weight = layer.weight.T if self._transposed else layer.weight
        self.out_features, self.in_features = weight.shape
        self._weight: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _USUAL_ROWS)

    @property
    def weight(self) -> Tensor:
        """Some architectures use a layer's weights themselves. Such a layer is unpacked for good."""
        if self._weight.is_mkldnn:
            self._weight = self._weight.to_dense()
        return self._weight.T if self._transposed else self._weight

    def forward(self, inputs: Tensor) -> Tensor:
        if not self._weight.is_mkldnn or not inputs.numel():
            return nn.functional.linear(inputs, self._weight.to_dense(), self.bias)
        rows = inputs.reshape(-1, inputs.shape[-1])
        padded = rows.expand(2, -1) if len(rows) == 1 else rows  # a lone row would be summed in another order
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            padded.contiguous(), self._weight, self.bias, "none", [], ""
        )
        return outputs[: len(rows)].view(*inputs.shape[:-1], -1)


def pack_linear_layers(network: nn.Module) -> None:
    if not _can_pack():
        return
    for owner in list(network.modules()):
        if owner is network or type(owner).__name__.endswith(("Attention", "MLP")):
            for name, layer in list(owner.named_children()):
                if type(layer) in (nn.Linear, Conv1D):
                    setattr(owner, name, PackedLinear(layer))


def _can_pack() -> bool:
    """The calls are private to torch, so they are used only where they are tested, and after a trial."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return False
    with torch.random.fork_rng([]), torch.no_grad():
        layer, inputs = nn.Linear(48, 80), torch.rand(3, 48)
        try:
            packed = PackedLinear(layer)
            agrees = torch.allclose(packed(inputs), layer(inputs), atol=1e-4)
            return agrees and packed.weight.equal(layer.weight)
        except (AttributeError, RuntimeError, TypeError):
            return False
