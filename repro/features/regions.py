"""DINOv2 vectors for the parts of a picture, so that a small thing is not drowned by its surroundings."""

import numpy as np

from repro.features.deep import DINOV2, dinov2_tokens, whole_picture

REGIONS = 16
PATCHES = 432  # 24 x 18 for a 4:3 photo
SIDE = 448
MAP_SIDE = 24


def dinov2_regions(image: np.ndarray, model: str = DINOV2, precision: str | None = None) -> np.ndarray:
    """The picture's `dinov2` vector, then a unit vector for each of 16 regions, then a 24 x 24 map of them.

    A region is a group of patches that look alike to the network, and its vector is their mean. All comes
    from one pass of the network. `features.extract` turns these flat vectors into records.
    """
    class_token, grid = dinov2_tokens(image, model, precision, PATCHES)
    patches = grid.reshape(-1, grid.shape[-1])
    groups = _k_means(units(patches - patches.mean(axis=0)))
    rows, columns = (((np.arange(MAP_SIDE) + 0.5) * side / MAP_SIDE).astype(int) for side in grid.shape[:2])
    region_map = groups.reshape(grid.shape[:2])[np.ix_(rows, columns)]
    regions = units(_sums(patches, groups))
    return np.concatenate([whole_picture(class_token, grid), regions.ravel(), region_map.ravel()], dtype="f")


def _k_means(points: np.ndarray) -> np.ndarray:
    """Each unit vector's group. It starts from the points that best stand for the others, not by chance."""
    likeness, nearest, firsts = points @ points.T, np.full(len(points), -1, points.dtype), []
    for _ in range(REGIONS):
        firsts.append(np.maximum(likeness, nearest).sum(axis=1).argmax())
        nearest = np.maximum(nearest, likeness[firsts[-1]])
    centres = points[firsts]
    for _ in range(6):
        groups = (points @ centres.T).argmax(axis=1)
        centres = units(_sums(points, groups))
    return groups


def _sums(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.eye(REGIONS, dtype=points.dtype)[groups].T @ points


def units(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1, but for those that are zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
