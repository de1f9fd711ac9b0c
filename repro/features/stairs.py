"""Stairs (Howe and Huttenlocher), reconstructed from its description in section 3.1 of Howe's paper."""

import numpy as np
from numba import njit
from skimage.segmentation import felzenszwalb

from repro.features.colors import LUMA, N_COLORS, flat_rgb, quantize
from repro.images import shrink

TEXTURE_CUTS = (0.004, 0.009, 0.016, 0.027, 0.047)
CELLS = 5
SHAPE = (N_COLORS, len(TEXTURE_CUTS) + 1, CELLS, CELLS)


def stairs(image: np.ndarray) -> np.ndarray:
    """19,200 values, `SHAPE` flattened: 1 where some patch has that colour, texture, row and column.

    A patch's colour is the bin of its mean, its texture is its mean of |grey - 3 x 3 median of grey| cut at
    `TEXTURE_CUTS`, and its place is the cell of a 5 x 5 grid that holds its centre.
    """
    image = shrink(image)
    rgb = flat_rgb(image).reshape(image.shape)
    means = _patch_means(segment(image), rgb, _roughness(np.pad(rgb @ (LUMA / 255), 1, "edge")))
    color = quantize(means[:, :3].round().astype(np.uint8))
    texture = np.searchsorted(TEXTURE_CUTS, means[:, 3])
    row, column = ((means[:, 4:] + 0.5) * CELLS // image.shape[:2]).astype(int).T
    present = np.zeros(SHAPE, np.float32)
    present[color, texture, row, column] = 1
    return present.ravel()


def segment(image: np.ndarray) -> np.ndarray:
    """The patch of each pixel: about 570 patches in a photo of the working size."""
    return felzenszwalb(image, scale=10, sigma=0.5, min_size=12)


@njit(cache=True, nogil=True)
def _median(first: float, second: float, third: float) -> float:
    return max(min(first, second), min(max(first, second), third))


@njit(cache=True, nogil=True, fastmath=True)
def _roughness(padded: np.ndarray) -> np.ndarray:
    """|grey - 3 x 3 median|. SciPy's median filter would add a quarter to the time of the whole feature."""
    roughness = np.empty((padded.shape[0] - 2, padded.shape[1] - 2), padded.dtype)
    low, middle, high = np.empty_like(padded[0]), np.empty_like(padded[0]), np.empty_like(padded[0])
    for y in range(roughness.shape[0]):
        for x in range(padded.shape[1]):
            column = padded[y, x], padded[y + 1, x], padded[y + 2, x]
            low[x], middle[x], high[x] = min(*column), _median(*column), max(*column)
        for x in range(roughness.shape[1]):
            median = _median(
                max(low[x], low[x + 1], low[x + 2]),
                _median(middle[x], middle[x + 1], middle[x + 2]),
                min(high[x], high[x + 1], high[x + 2]),
            )
            roughness[y, x] = abs(padded[y + 1, x + 1] - median)
    return roughness


@njit(cache=True, nogil=True)
def _patch_means(patches: np.ndarray, rgb: np.ndarray, roughness: np.ndarray) -> np.ndarray:
    """Red, green, blue, roughness, row and column of each patch."""
    sums = np.zeros((patches.max() + 1, 7))
    for y in range(patches.shape[0]):
        for x in range(patches.shape[1]):
            patch = patches[y, x]
            for channel in range(3):
                sums[patch, channel] += rgb[y, x, channel]
            sums[patch, 3] += roughness[y, x]
            sums[patch, 4] += y
            sums[patch, 5] += x
            sums[patch, 6] += 1
    for patch in range(len(sums)):
        for column in range(6):
            sums[patch, column] /= sums[patch, 6]
    return sums[:, :6]
