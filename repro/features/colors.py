"""The 128 colours that Howe's histogram, correlogram and Stairs share. The bins are a reconstruction."""

import numpy as np
from numpy import float32, int32

from repro.compiled import compiled
from repro.errors import ReproError

N_COLORS = 128
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def quantize(pixels: np.ndarray) -> np.ndarray:
    """16 x hue + 4 x saturation + value, from 8 x 4 x 4 equal HSV bins, for 8-bit RGB of shape (..., 3).

    >>> quantize(np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255]], np.uint8))
    array([ 0, 15, 95], dtype=uint8)
    """
    return _quantize(flat_rgb(pixels)).reshape(pixels.shape[:-1])


def flat_rgb(pixels: np.ndarray) -> np.ndarray:
    """The bytes of the pixels in order, for compiled loops, which check neither type nor bounds."""
    if pixels.dtype != np.uint8 or pixels.shape[-1:] != (3,) or not pixels.size:
        raise ReproError(f"A picture must be 8-bit RGB, not {pixels.dtype} of shape {pixels.shape}.")
    return np.require(pixels, requirements=["C", "W"]).reshape(-1)


@compiled(error_model="numpy")
def _quantize(rgb: np.ndarray) -> np.ndarray:
    # Single precision vectorises, and is exact here: it only divides one small whole number by another.
    colors = np.empty(len(rgb) // 3, np.uint8)
    one, two, three, four, six = float32(1), float32(2), float32(3), float32(4), float32(6)
    for pixel in range(len(colors)):
        red, green, blue = float32(rgb[3 * pixel]), float32(rgb[3 * pixel + 1]), float32(rgb[3 * pixel + 2])
        value = max(red, green, blue)
        chroma = value - min(red, green, blue)
        turn = blue - red + two * chroma if value == green else red - green + four * chroma
        turn = green - blue if value == red else turn
        turn = turn + six * chroma if turn < 0 else turn
        hue = int32(four * turn / max(three * chroma, one))
        saturation = int32(min(four * chroma / max(value, one), three))
        colors[pixel] = 16 * hue + 4 * saturation + int32(value * float32(1 / 64))
    return colors
