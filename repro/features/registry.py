"""The features by name. A new one is a file with one function, and a line here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from repro.features.classic import classic
from repro.features.color_texture import color_texture
from repro.features.correlogram import correlogram
from repro.features.deep import DINOV2, SIGLIP, dinov2, siglip, siglip_text
from repro.features.histogram import histogram
from repro.features.pixels import pixels
from repro.features.scaling import DeviationCut, MinMax, Scaling
from repro.features.stairs import stairs
from repro.features.tieu_viola import tieu_viola
from repro.features.whitening import Whitening


@dataclass(frozen=True)
class Feature:
    """How one picture becomes one row of a feature matrix."""

    compute: Callable[..., np.ndarray]  # RGB picture -> raw float32 vector
    scaling: type[Scaling] = Scaling
    sparse: bool = False  # whether the raw vector is mostly zeros
    model: str | None = None  # the pretrained network, which `compute` takes as `model=`
    text: Callable[..., np.ndarray] | None = None  # words -> a vector to multiply the rows with


FEATURES = {
    "pixels": Feature(pixels),
    "color_texture": Feature(color_texture, MinMax),
    "histogram": Feature(histogram),
    "correlogram": Feature(correlogram),
    "stairs": Feature(stairs, sparse=True),
    "tieu_viola": Feature(tieu_viola, DeviationCut),
    "classic": Feature(classic, Whitening),
    "dinov2": Feature(dinov2, model=DINOV2),
    "siglip": Feature(siglip, model=SIGLIP, text=siglip_text),
}
