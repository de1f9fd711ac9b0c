"""DINOv2 vectors for the parts of a picture, so that a small thing is not drowned by its surroundings."""

from functools import partial
from typing import Any

import numpy as np
lazy import torch

from repro.features.deep import dinov2_outputs, dinov2_stages, unit
from repro.features.networks import DINOV2
from repro.features.stages import Stages

REGIONS = 16
PATCHES = 432  # 24 x 18 for a 4:3 photo
SIDE = 400  # enough for those patches up to 16:9
MAP_SIDE = 24


def dinov2_regions(image: np.ndarray, model: str = DINOV2, precision: str | None = None) -> np.ndarray:
    """The picture's `dinov2` vector, then a unit vector for each of 16 regions, then a 24 x 24 map of them.

    A region is a group of patches that look alike to the network, and its vector is their mean. All comes
    from one pass of the network. `features.extract` turns these flat vectors into records.

    Examples:
        >>> dinov2_regions(np.zeros((200, 300, 3), np.uint8)).shape  # 768 + 16 x 384 + 24 x 24
        (7488,)
    """
    return region_stages(model, precision)(image)


def region_stages(model: str, precision: str | None) -> Stages:
    """`dinov2_regions`, for batches."""
    return Stages(dinov2_stages(model, precision, PATCHES).input_size, partial(_vectors, model, precision))


def _vectors(model: str, precision: str | None, pictures: Any) -> Any:
    whole, grids = dinov2_outputs(model, precision, pictures)
    patches = grids.flatten(1, 2)
    groups = _k_means(unit(patches - patches.mean(dim=1, keepdim=True)))
    maps = groups.view(-1, 1, *grids.shape[1:3]).float()
    maps = torch.nn.functional.interpolate(maps, MAP_SIDE, mode="nearest-exact")
    regions = unit(_sums(patches, groups))
    return torch.cat([whole, regions.flatten(1), maps.flatten(1)], dim=1)


def _k_means(points: Any) -> Any:
    """For pictures x unit vectors, each one's group. It starts from those that best stand for the others."""
    pictures, likeness = torch.arange(len(points), device=points.device), points @ points.mT
    nearest, firsts = torch.full_like(likeness[:, :1], -1), []
    for _ in range(REGIONS):
        firsts.append(likeness.maximum(nearest).sum(dim=2).argmax(dim=1))
        nearest = nearest.maximum(likeness[pictures, firsts[-1], None])
    centres = points[pictures[:, None], torch.stack(firsts, dim=1)]
    for _ in range(6):
        groups = (points @ centres.mT).argmax(dim=2)
        centres = unit(_sums(points, groups))
    return groups


def _sums(points: Any, groups: Any) -> Any:
    members = points.new_zeros(len(points), REGIONS, points.shape[1]).scatter_(1, groups[:, None], 1)
    return members @ points
