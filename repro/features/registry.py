"""The built-in features. A name is shorthand for one of these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from repro.datasets.reading import READ_SIDE
from repro.errors import ReproError, look_up
from repro.features.classic import classic
from repro.features.color_texture import color_texture
from repro.features.correlogram import correlogram
from repro.features.deep import dinov2, dinov2_stages, siglip, siglip_stages, siglip_text
from repro.features.histogram import histogram
from repro.features.networks import DINOV2, SIGLIP
from repro.features.pixels import pixels
from repro.features.region_records import RegionRecords
from repro.features.regions import SIDE, dinov2_regions, region_stages
from repro.features.scaling import DeviationCut, MinMax, Whitening
from repro.features.stages import Stages
from repro.features.stairs import stairs
from repro.features.tieu_viola import tieu_viola


@dataclass(frozen=True)
class Feature:
    """How one picture becomes one row of a feature matrix."""

    compute: Callable[..., np.ndarray]  # RGB picture -> raw float32 vector
    scaling: Callable[[], Any] | None = None  # makes a transformer, as a class does: see `scaling.py`
    sparse: bool = False  # whether the raw vector is mostly zeros
    model: str | None = None  # the pretrained network, which `compute` takes as `model=`
    text: Callable[..., np.ndarray] | None = None  # words -> a vector to multiply the rows with
    side: int = READ_SIDE  # the picture is first shrunk to at most this long side
    kept_as: type = np.float32  # the type of a dense raw vector's values
    stages: Callable[..., Stages] | None = None  # `compute` for batches. It does its own shrinking.


FEATURES = {
    "pixels": Feature(pixels),
    "color_texture": Feature(color_texture, MinMax),
    "histogram": Feature(histogram),
    "correlogram": Feature(correlogram),
    "stairs": Feature(stairs, sparse=True),
    "tieu_viola": Feature(tieu_viola, DeviationCut),
    "classic": Feature(classic, Whitening),
    "dinov2": Feature(dinov2, model=DINOV2, stages=dinov2_stages),
    "dinov2_regions": Feature(
        dinov2_regions, RegionRecords, model=DINOV2, side=SIDE, kept_as=np.float16, stages=region_stages
    ),
    "siglip": Feature(siglip, model=SIGLIP, text=siglip_text, stages=siglip_stages),
}


def as_feature(feature: Any) -> tuple[str, Feature]:
    """What to call it, and the `Feature`: from a name, a function or a `Feature`."""
    if isinstance(feature, str):
        return feature, look_up(FEATURES, feature, "features")
    for name, known in FEATURES.items():
        if feature is known or feature is known.compute:
            return name, known
    if not isinstance(feature, Feature):
        if not callable(feature):
            raise ReproError(
                f"A feature is a name, or a function from a picture to a vector, not {feature!r}."
            )
        feature = Feature(feature)
    return getattr(feature.compute, "__name__", type(feature.compute).__name__), feature
