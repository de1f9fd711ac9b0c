"""Niu's features for USPS."""

import numpy as np
from PIL import Image


def pixels(image: np.ndarray) -> np.ndarray:
    """The 256 grey values, over 255, of the picture at 16 x 16.

    Examples:
        >>> float(pixels(np.full((32, 32, 3), 255, np.uint8)).sum())
        256.0
    """
    grey = Image.fromarray(image).convert("L").resize((16, 16), Image.Resampling.BILINEAR)
    return np.asarray(grey, np.float32).ravel() / 255
