"""From the raw vectors of `dinov2_regions` to the records that a search takes."""

from typing import Self

import numpy as np

from repro.features.regions import MAP_SIDE, REGIONS

UNIT = 300
"""Regions are kept as 8-bit whole numbers, at this length. A unit vector's values seldom pass 127 / 300."""


class RegionRecords:
    """A scaling from raw vectors to a NumPy record per picture, with the fields `whole`, `regions` and `map`.

    Regions are centred on the collection, and whitened half-way, so that sky and grass, which are most of
    what varies, do not rule every comparison. A region without patches stays zero.
    """

    def fit(self, raw: np.ndarray) -> Self:
        regions = _parts(raw)[1]
        regions = regions[regions.any(axis=2)]
        self.mean = regions.mean(axis=0)
        regions -= self.mean
        variances, axes = np.linalg.eigh(regions.T @ regions / len(regions))
        # The floor stands in for the directions that a small collection happens not to show.
        variances = variances.clip(0) + max(variances.mean(), 1e-6) * min(1, len(axes) / len(regions))
        self.projection = (axes * variances**-0.25) @ axes.T
        return self

    def transform(self, raw: np.ndarray) -> np.ndarray:
        whole, regions, region_map = _parts(raw)
        has_patches = regions.any(axis=2)
        regions -= self.mean  # In place from here on: fresh arrays would double the time.
        scaled = (regions.reshape(-1, len(self.mean)) @ self.projection).reshape(regions.shape)
        scaled *= (has_patches / _lengths(scaled) * UNIT)[..., None]
        fields = {
            "whole": whole,
            "regions": np.rint(scaled, out=scaled).clip(-127, 127, out=scaled).astype(np.int8),
            "map": region_map.astype(np.uint8),
        }
        records = np.empty(len(raw), [(name, part.dtype, part.shape[1:]) for name, part in fields.items()])
        for name, part in fields.items():
            records[name] = part
        return records


def units(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1, but for those that are zero."""
    return vectors / _lengths(vectors)[..., None]


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-6)


def _parts(raw: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    width = (raw.shape[1] - MAP_SIDE**2) // (REGIONS + 2)
    parts = np.split(raw, [2 * width, -(MAP_SIDE**2)], axis=1)
    whole, regions, region_map = (part.astype(np.float32) for part in parts)
    return whole, regions.reshape(-1, REGIONS, width), region_map.reshape(-1, MAP_SIDE, MAP_SIDE)
