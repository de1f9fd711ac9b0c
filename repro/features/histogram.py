"""The colour histogram (Swain and Ballard), Howe's simplest representation."""

import numpy as np

from repro.features.colors import N_COLORS, quantize
from repro.images import shrink


def histogram(image: np.ndarray) -> np.ndarray:
    """The share of the pixels in each of the 128 colours of `colors.quantize`.

    Examples:
        >>> grey = np.full((32, 32, 3), 128, np.uint8)
        >>> float(histogram(grey).max())  # All pixels have one colour.
        1.0
    """
    colors = quantize(shrink(image)).ravel()
    return (np.bincount(colors, minlength=N_COLORS) / len(colors)).astype(np.float32)
