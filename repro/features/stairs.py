"""Stairs (Howe and Huttenlocher), reconstructed from its description in section 3.1 of Howe's paper."""

import numpy as np
from scipy import ndimage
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

    Examples:
        >>> grey = np.full((32, 32, 3), 128, np.uint8)
        >>> int(stairs(grey).sum())  # one patch
        1
    """
    image = shrink(image)
    rgb = flat_rgb(image).reshape(image.shape)
    grey = rgb @ (LUMA / 255)
    roughness = np.abs(grey - ndimage.median_filter(grey, 3, mode="nearest"))
    patches = segment(image).ravel()
    maps = [*np.moveaxis(rgb, 2, 0), roughness, *np.indices(grey.shape)]
    means = (
        np.column_stack([np.bincount(patches, plane.ravel()) for plane in maps])
        / np.bincount(patches)[:, None]
    )
    color = quantize(means[:, :3].round().astype(np.uint8))
    texture = np.searchsorted(TEXTURE_CUTS, means[:, 3])
    row, column = ((means[:, 4:] + 0.5) * CELLS // image.shape[:2]).astype(int).T
    present = np.zeros(SHAPE, np.float32)
    present[color, texture, row, column] = 1
    return present.ravel()


def segment(image: np.ndarray) -> np.ndarray:
    """The patch of each pixel: about 570 patches in a photo of the working size."""
    return felzenszwalb(image, scale=10, sigma=0.5, min_size=12)
