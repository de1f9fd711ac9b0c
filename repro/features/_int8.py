"""A transformer's large products in 8-bit whole numbers, for a processor without bfloat16."""

from typing import Any

import numpy as np
import torch

from repro.compiled import compiled

WEIGHT_RANGE = 64
"""AVX2 adds two products in 16 bits. With inputs up to 255, larger weights could overflow that."""


def quantize(network: Any) -> Any:
    """Replace the linear layers of the network's encoder, in place."""
    for name, encoder in list(network.named_modules()):
        for module in list(encoder.modules()) if name.rpartition(".")[2] == "encoder" else ():
            for key, child in module.named_children():
                if isinstance(child, torch.nn.Linear):
                    setattr(module, key, Int8Linear(child))
    return network


class Int8Linear(torch.nn.Module):
    """y = x W' + b, with a scale for each row of W, and one for x that is found anew in each call."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        weights = linear.weight.detach()
        scales = weights.abs().amax(dim=1).clamp(min=1e-12) / WEIGHT_RANGE
        packed = torch.ops.onednn.qlinear_prepack((weights / scales[:, None]).round().to(torch.int8), None)
        bias = None if linear.bias is None else linear.bias.detach()
        self._weights = packed, scales, torch.zeros(len(scales), dtype=torch.long), bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        least, most = map(float, x.aminmax())
        least, most = min(least, 0), max(most, 1e-12)
        step = (most - least) / 255
        zero = round(-least / step)
        rounded = torch.from_numpy(_rounded(x.contiguous().view(-1).numpy(), step, zero)).view(x.shape)
        no_further_step: Any = 1.0, 0, torch.float32, "none", [], ""
        return torch.ops.onednn.qlinear_pointwise(rounded, step, zero, *self._weights, *no_further_step)


@compiled()
def _rounded(values: np.ndarray, step: float, zero: int) -> np.ndarray:
    """`(values / step + zero).round().clip(0, 255)` as bytes, in one pass where torch takes four."""
    found, scale, offset = np.empty(len(values), np.uint8), np.float32(1 / step), np.float32(zero + 0.5)
    for i in range(len(values)):
        found[i] = np.int32(min(max(values[i] * scale + offset, np.float32(0)), np.float32(255)))
    return found
