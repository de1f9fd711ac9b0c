"""Tieu and Viola's cascade of filters, reconstructed from its description in section 3.1 of Howe's paper."""

import numpy as np
from PIL import Image
lazy from scipy.ndimage import correlate1d

from repro.errors import look_up
from repro.features._cascade import SIDE, compiled_cascade
from repro.features.colors import flat_rgb
from repro.images import shrink

BANKS = {
    "3x3": ((1, 2, 1), (1, 0, -1), (-1, 2, -1), (1, -1, 0), (0, 1, -1)),
    "laws": ((1, 4, 6, 4, 1), (-1, -2, 0, 2, 1), (-1, 0, 2, 0, -1), (-1, 2, 0, -2, 1), (1, -4, 6, -4, 1)),
}


def plain_cascade(planes: np.ndarray, bank: str = "3x3", squared: bool = False) -> np.ndarray:
    """From (channels, 128, 128) to (channels, 25, 25, 25). This is the version to read.

    A level filters its input with the edges repeated, takes the absolute value (or the square), and halves
    the size by averaging. Filter 5 i + j applies row i of the bank across and row j down, with unit L1 norm.
    """
    rows = [np.divide(row, np.abs(row).sum()) for row in BANKS[bank]]
    maps = planes
    for _ in range(3):
        across = (correlate1d(maps, row, axis=-1, mode="nearest") for row in rows)
        responses = (correlate1d(each, row, axis=-2, mode="nearest") for each in across for row in rows)
        rectified = (np.abs(each) ** (2 if squared else 1) for each in responses)
        halved = [m.reshape(*m.shape[:-2], m.shape[-2] // 2, 2, -1, 2).mean(axis=(-3, -1)) for m in rectified]
        maps = np.stack(halved, axis=-3)
    return maps.mean(axis=(-2, -1))


def tieu_viola(image: np.ndarray, bank: str = "3x3", squared: bool = False) -> np.ndarray:
    """46,875 values: `plain_cascade` of the picture's red, green and blue at 128 x 128, flattened.

    Examples:
        >>> grey = np.full((32, 32, 3), 128, np.uint8)
        >>> tieu_viola(grey).size == 3 * 25**3
        True
    """
    norms = np.abs(look_up(BANKS, bank, "filter bank")).sum(axis=1)
    gains = np.outer(norms, norms).ravel() ** (-2.0 if squared else -1.0)
    return compiled_cascade(bank == "laws", squared)(channels(image), gains.astype(np.float32)).ravel()


def channels(image: np.ndarray) -> np.ndarray:
    """The cascade's input: shape (3, 128, 128), in [0, 1]."""
    image = shrink(image)
    square = Image.fromarray(flat_rgb(image).reshape(image.shape)).resize((SIDE, SIDE), Image.Resampling.BOX)
    return np.asarray(square).transpose(2, 0, 1).astype(np.float32, order="C") / np.float32(255)
