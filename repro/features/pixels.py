"""Niu's features for USPS."""

import numpy as np
from PIL import Image


def pixels(image: np.ndarray) -> np.ndarray:
    """The 256 grey values, over 255, of the picture at 16 x 16."""
    grey = Image.fromarray(image).convert("L").resize((16, 16), Image.Resampling.BILINEAR)
    return np.asarray(grey, np.float32).ravel() / 255
