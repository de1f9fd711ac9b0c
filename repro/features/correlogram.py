"""The colour autocorrelogram (Huang and others)."""

import numpy as np
from numba import njit

from repro.errors import ReproError
from repro.features.colors import N_COLORS, quantize
from repro.images import shrink

DISTANCES = (1, 3, 5, 7)
_BORDER = 255


def correlogram(image: np.ndarray) -> np.ndarray:
    """512 values: for each of the 128 colours in turn, its `autocorrelogram` at distances 1, 3, 5 and 7."""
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
    if not (1 <= len(distances) <= 4 and all(1 <= distance < 64 for distance in distances)):
        raise ReproError(f"A correlogram takes one to four distances from 1 to 63, not {distances}.")
    height, width = colors.shape
    reach = max(distances)
    # Flattened, with a border that matches no colour, each neighbour is one shift of the whole picture.
    padded = np.full((height + reach + 1, width + reach), _BORDER, np.uint8)
    padded[:height, :width] = colors
    counts = _count_pairs(padded.ravel(), height, width + reach, np.array(distances))
    pairs, pixels = counts[:, : len(distances)], counts[:, -1:]
    return (2 * pairs / (8 * np.maximum(pixels, 1) * distances)).astype(np.float32)


@njit(cache=True, nogil=True)
def _count_pairs(colors: np.ndarray, height: int, stride: int, distances: np.ndarray) -> np.ndarray:
    """For each colour, its unordered pairs at each distance, then its pixels."""
    size = height * stride
    matches = np.zeros((4, size), np.uint8)
    for ring, distance in enumerate(distances):
        found = matches[ring]
        for step in range(distance):  # Half of the ring, in four runs; the other half mirrors it.
            right = colors[step * stride + distance :]
            below_right = colors[distance * stride + distance - step :]
            below_left = colors[distance * stride - step :]
            left = colors[(distance - step) * stride - distance :]
            for pixel in range(size):
                color = colors[pixel]
                found[pixel] += (color == right[pixel]) + (color == below_right[pixel])
                found[pixel] += (color == below_left[pixel]) + (color == left[pixel])
    counts = np.zeros((N_COLORS, 5), np.int64)
    stretch = 2**16 // (4 * distances.max() + 1)
    for start in range(0, size, stretch):  # A pixel's four counts share one word, and so one addition.
        words, pixels = np.zeros(_BORDER + 1, np.int64), np.zeros(_BORDER + 1, np.int64)
        for pixel in range(np.uint64(start), np.uint64(min(start + stretch, size))):
            low, high = (
                matches[0, pixel] | matches[1, pixel] << 16,
                matches[2, pixel] | matches[3, pixel] << 16,
            )
            words[colors[pixel]] += low | high << 32
            pixels[colors[pixel]] += 1
        for color in range(N_COLORS):
            for ring in range(4):
                counts[color, ring] += words[color] >> 16 * ring & 0xFFFF
            counts[color, 4] += pixels[color]
    return counts
