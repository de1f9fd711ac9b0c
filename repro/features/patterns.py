"""Histograms of local binary patterns (Ojala and others) and two of their relatives."""

import numpy as np

from repro.features.pyramid import pad

_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_VALUES = 1 << np.arange(8, dtype=np.uint8)
_BITS = np.arange(256)[:, None] & _VALUES > 0
_UNIFORM = (np.roll(_BITS, 1, axis=1) != _BITS).sum(axis=1) <= 2
# A subject may face either way, so a pattern shares its bin with its left-right mirror image.
_UNMIRRORED = np.minimum(np.arange(256), _BITS[:, [2, 1, 0, 7, 6, 5, 4, 3]] @ _VALUES)

# From a pattern to its bin. Uniform patterns, those with one run of ones, are edges, corners and spots.
ALL = np.unique(_UNMIRRORED, return_inverse=True)[1]
UNIFORM = np.unique(np.where(_UNIFORM, _UNMIRRORED.astype(int), 256), return_inverse=True)[1]
_RUN_LENGTH = np.where(_UNIFORM, _BITS.sum(axis=1), 9)


def binary_patterns(plane: np.ndarray, noise: float, bins: np.ndarray) -> np.ndarray:
    """The share of each pattern of neighbours that exceed their centre by more than `noise`."""
    return _shares(bins.take(_pack(_steps(plane) > noise)), int(bins.max()) + 1)


def ternary_patterns(plane: np.ndarray, contrast: float, outer: np.ndarray) -> np.ndarray:
    """Uniform patterns of clearly lighter, then of clearly darker neighbours, in centre and surround."""
    steps, size = _steps(plane), int(UNIFORM.max()) + 1
    codes = (UNIFORM.take(_pack(clear)) + size * outer for clear in (steps > contrast, steps < -contrast))
    return np.concatenate([_shares(code, 2 * size) for code in codes])


def completed_patterns(plane: np.ndarray, noise: float) -> np.ndarray:
    """The joint shares of the patterns of the steps' signs and of their sizes, whatever their rotation."""
    steps = _steps(plane)
    sizes = np.abs(steps)
    large = sizes > max(sizes.mean(), noise)
    return _shares(10 * _RUN_LENGTH.take(_pack(steps > noise)) + _RUN_LENGTH.take(_pack(large)), 100)


def _steps(plane: np.ndarray) -> np.ndarray:
    padded, (height, width) = pad(plane), plane.shape
    return np.stack([padded[y : y + height, x : x + width] for y, x in _RING]) - plane


def _pack(bits: np.ndarray) -> np.ndarray:
    return (bits.view(np.uint8) * _VALUES[:, None, None]).sum(axis=0, dtype=np.uint8)


def _shares(codes: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(codes.ravel(), minlength=size) / codes.size
