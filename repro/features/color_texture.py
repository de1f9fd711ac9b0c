"""Niu's 151 features for photos (Section IV-A). The wavelet and its two statistics are a reconstruction."""

import numpy as np
import pywt

from repro.features.colors import LUMA
from repro.images import shrink


def color_texture(image: np.ndarray) -> np.ndarray:
    """125 colour shares, 6 colour moments and 20 wavelet statistics, in that order.

    The histogram has 5 x 5 x 5 RGB bins. The moments are the means, then the deviations, of R, G and B in
    [0, 1]. Then come the mean magnitude and the deviation of each band of a three-level db4 transform of
    the grey picture, from the finest details to the approximation.

    Examples:
        >>> grey = np.full((32, 32, 3), 128, np.uint8)
        >>> color_texture(grey)[125:131].round(2).tolist()
        [0.5, 0.5, 0.5, 0.0, 0.0, 0.0]
    """
    image = shrink(image)
    planes = np.ascontiguousarray(image.reshape(-1, 3).T)
    red, green, blue = planes.astype(np.uint16) * 5 >> 8
    histogram = np.bincount(red * 25 + green * 5 + blue, minlength=125) / len(red)
    rgb = planes / np.float32(255)

    approximation = (LUMA @ rgb).reshape(image.shape[:2])
    bands = []
    for _ in range(3):
        approximation, details = pywt.dwt2(approximation, "db4")
        bands += details
    texture = [(np.abs(band).mean(), band.std()) for band in [*bands, approximation]]
    return np.concatenate([histogram, rgb.mean(axis=1), rgb.std(axis=1), np.ravel(texture)], dtype=np.float32)
