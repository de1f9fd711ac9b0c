"""Token merging (Bolya et al., 2023): patches that look alike go through DINOv2's later layers as one."""

from typing import Any

import torch
from torch.nn import functional

LAYERS_BEFORE = 4
SHARE = 1 / 3


def merged_pass(network: Any, pixels: torch.Tensor, patches: int) -> tuple[torch.Tensor, torch.Tensor]:
    """For one picture: the output tokens, which are fewer than went in, and the one that each patch is in."""
    tokens = network.embeddings(pixels)
    for layer in network.encoder.layer[:LAYERS_BEFORE]:
        tokens = layer(tokens)
    others = tokens.shape[1] - patches  # The class token and any registers come first.
    groups = _groups(tokens[0, others:])
    members = functional.one_hot(groups).float().T
    tokens = torch.cat(
        [tokens[:, :others], members / members.sum(dim=1, keepdim=True) @ tokens[:, others:]], dim=1
    )
    for layer in network.encoder.layer[LAYERS_BEFORE:]:
        tokens = layer(tokens)
    return network.layernorm(tokens), groups


def _groups(patches: torch.Tensor) -> torch.Tensor:
    """Each even patch finds its likest odd one, and the best-matched of them join it."""
    looks = functional.layer_norm(patches, patches.shape[1:])
    looks = functional.normalize(looks - looks.mean(dim=0))
    likeness, partners = (looks[::2] @ looks[1::2].T).max(dim=1)
    joining, leaders = likeness.topk(int(SHARE * len(patches))).indices, torch.arange(len(patches))
    leaders[2 * joining] = 2 * partners[joining] + 1
    return leaders.unique(return_inverse=True)[1]
