"""How large a picture may be, and how it is made smaller."""

from typing import NamedTuple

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


class Limit(NamedTuple):
    """The longest side that is wanted, if any. `roughly` allows twice that, and spares a slow filter."""

    side: int | None
    roughly: bool = False

    def size_for(self, size: tuple[int, int]) -> tuple[int, int]:
        """The size with a long side of at most `side`."""
        if self.side is None or max(size) <= self.side:
            return size
        scale = self.side / max(size)
        return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))

    def applied(
        self, picture: Image.Image, size: tuple[int, int] | None = None, box: Box | None = None
    ) -> Image.Image:
        """The picture within the limit. One that its decoder has reduced comes with its `size` and extent."""
        if picture.size == (size := size or self.size_for(picture.size)):
            return picture
        if self.roughly:
            return picture.reduce(factor) if (factor := max(picture.size) // max(size)) > 1 else picture
        return picture.resize(size, Image.Resampling.LANCZOS, box, reducing_gap=3.0)


def shrink(image: np.ndarray, side: int = WORKING_SIDE) -> np.ndarray:
    """Scale an 8-bit picture down to a long side of at most `side`; a smaller one is returned as it is."""
    return image if max(image.shape[:2]) <= side else np.array(Limit(side).applied(Image.fromarray(image)))


def refuse_if_huge(pixels: int) -> None:
    """Raise Pillow's error for a picture that is too large."""
    if pixels > MAX_PIXELS:
        raise Image.DecompressionBombError
