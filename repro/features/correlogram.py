"""The colour autocorrelogram (Huang and others)."""

import numpy as np

from repro.features.colors import N_COLORS, quantize
from repro.images import shrink

DISTANCES = (1, 3, 5, 7)
_BORDER = 255


def correlogram(image: np.ndarray) -> np.ndarray:
    """512 values: for each of the 128 colours in turn, its `autocorrelogram` at distances 1, 3, 5 and 7.

    Examples:
        >>> grey = np.full((32, 32, 3), 128, np.uint8)
        >>> int(np.count_nonzero(correlogram(grey)))  # one colour, at four distances
        4
    """
    return autocorrelogram(quantize(shrink(image))).ravel()


def autocorrelogram(colors: np.ndarray, distances: tuple[int, ...] = DISTANCES) -> np.ndarray:
    """The chance that a pixel at chessboard distance d from a pixel of colour c has that colour too.

    It is the number of such ordered pairs over 8 d times the colour's pixel count, and 0 for an absent
    colour. `colors` holds numbers below 128, and the result has the shape (128, distances).

    >>> shares = autocorrelogram(np.array([[0, 0, 1], [0, 1, 1], [1, 1, 1]]), (1, 2))
    >>> (shares[:2] * [[24, 48], [48, 96]]).round()
    array([[ 6.,  0.],
           [20., 10.]])
    """
    (height, width), reach = colors.shape, max(distances)
    # Flattened, with a border that matches no colour, each neighbour is one shift of the whole picture.
    stride = width + reach
    padded = np.pad(colors.astype(np.uint8), [(0, reach + 1), (0, reach)], constant_values=_BORDER).ravel()
    own = padded[: height * stride]
    bins, pairs = own.astype(np.intp), np.empty((N_COLORS, len(distances)))
    for ring, d in enumerate(distances):
        # Half of the ring: its bottom edge, and its sides down from the middle. The other half mirrors it.
        steps = (
            [(d, x) for x in range(-d, d + 1)] + [(y, d) for y in range(d)] + [(y, -d) for y in range(1, d)]
        )
        matches = np.zeros(len(own), np.min_scalar_type(len(steps)))
        for down, right in steps:
            matches += (own == padded[down * stride + right :][: len(own)]).view(np.uint8)
        pairs[:, ring] = 2 * np.bincount(bins, matches, N_COLORS)[:N_COLORS]
    pixels = np.bincount(bins, minlength=N_COLORS)[:N_COLORS, None]
    return (pairs / (8 * np.maximum(pixels, 1) * distances)).astype(np.float32)
