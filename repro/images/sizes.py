"""How large a picture may be, and how it is made smaller."""

import numpy as np
from PIL import Image

WORKING_SIDE = 192
"""The long side at which the hand-made features count their pixels."""

MAX_PIXELS = 256_000_000
"""Larger pictures are refused from their header. The largest phone sensors have 200 million."""

Box = tuple[float, float, float, float]

if Image.MAX_IMAGE_PIXELS is not None:
    # Pillow's own limit is process-wide, and lower than what a phone takes.
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def shrink(image: np.ndarray, side: int = WORKING_SIDE) -> np.ndarray:
    """Scale an 8-bit picture down to a long side of at most `side`; a smaller one is returned as it is."""
    if max(image.shape[:2]) <= side:
        return image
    picture = Image.fromarray(image)
    return np.array(resized(picture, fitted(picture.size, side)))


def fitted(size: tuple[int, int], side: int | None) -> tuple[int, int]:
    """The size with a long side of at most `side`."""
    if side is None or max(size) <= side:
        return size
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resized(picture: Image.Image, size: tuple[int, int], box: Box | None = None) -> Image.Image:
    """The picture, or the part of it in `box`, at this size."""
    if picture.size == size:
        return picture
    return picture.resize(size, Image.Resampling.LANCZOS, box, reducing_gap=3.0)


def refuse_if_huge(pixels: int) -> None:
    """Raise Pillow's error for a picture that is too large."""
    if pixels > MAX_PIXELS:
        raise Image.DecompressionBombError
