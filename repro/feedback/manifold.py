"""The kernel of the `exact` method: mostly distance between unit vectors, partly closeness along a graph."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from repro.feedback._loops import UNIT, manifold_values
from repro.feedback.evidence import Example, Item, split_items
from repro.feedback.graph import AnchorGraph
from repro.feedback.matrix import blocks, sample_rows, vectors
from repro.feedback.normalizer import Normalizer
from repro.feedback.settings import ExactSettings

GRAPH_SAMPLE = 16384

Rows = Sequence[Item] | np.ndarray | slice


class Points(NamedTuple):
    """Rows as the kernel sees them."""

    places: np.ndarray  # with a column of zeros, if their number would be odd
    squared_lengths: np.ndarray
    anchors: np.ndarray
    anchor_weights: np.ndarray


class ManifoldKernel:
    """k = (1 - g) (1 + decay d / 16)^-16 + g (graph coordinates' product), with d in median distances.

    The first term is close to exp(-decay d), and g is the graph's share.
    """

    dtype = np.dtype(np.float32)

    def __init__(self, matrix: Any, settings: ExactSettings) -> None:
        self._matrix, self.normalize = matrix, Normalizer(matrix, settings.bias)
        self._share, self._decay = settings.graph_share, settings.decay
        sample = self.normalize(matrix[sample_rows(len(self), GRAPH_SAMPLE)])
        self._graph = AnchorGraph(sample, settings.anchors, settings.components, settings.diffusion_time)
        self._width = sample.shape[1]
        self.median_distance, nearest = _typical_distances(sample[:512])
        # Near-identical: well inside the usual gap to a neighbour. In many dimensions no pair comes within a
        # tenth of the median by chance, which still finds the bursts in a pool that is mostly bursts.
        tiny = np.clip(nearest / 2 / self.median_distance, 0.1 * min(1, self._width / 64), 0.25)
        self.near_identical = (1 - self._share) * np.exp(-self._decay * tiny) + self._share * 0.9

        self._examples: dict[Example, Points] = {}
        parts = self.embed(matrix[:1])
        self._points = Points(*(np.empty((len(self), *part.shape[1:]), part.dtype) for part in parts))
        for start, block in blocks(matrix):
            for whole, part in zip(self._points, self.embed(block), strict=True):
                whole[start : start + len(part)] = part

    def __len__(self) -> int:
        return self._matrix.shape[0]

    def between(self, some: Rows, others: Rows) -> np.ndarray:
        """The kernel from each of some items to each of the others."""
        points = self.points(some)
        return self._kernel(points, points if others is some else self.points(others))

    def to_rows(self, items: Sequence[Item], rows: np.ndarray | slice) -> np.ndarray:
        """The kernel from each item to the given rows of the pool."""
        numbers = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        return self._kernel(self.points(items), self._points, numbers)

    def expansion(self, items: Sequence[Item], weights: np.ndarray, X: Any) -> np.ndarray:
        """The sum over the items of weight times kernel, at each row of a matrix from outside the pool."""
        points = self.points(items)
        return np.concatenate([weights @ self._kernel(points, self.embed(block)) for _, block in blocks(X)])

    def unit_vectors(self, rows: Rows) -> np.ndarray:
        """The items or rows, normalized."""
        return self.points(rows).places[:, : self._width] / np.float32(UNIT)

    def embed(self, rows: Any) -> Points:
        """The points of a block of feature vectors."""
        normalized = self.normalize(rows)
        places = np.pad(np.rint(UNIT * normalized).astype(np.int16), [(0, 0), (0, self._width % 2)])
        return Points(
            places, np.einsum("ij,ij->i", places, places, dtype=np.float32), *self._graph(normalized)
        )

    def points(self, items: Rows) -> Points:
        """The points of some items or rows."""
        rows, examples = (items, {}) if isinstance(items, slice | np.ndarray) else split_items(items)
        points = Points(*(part[rows] for part in self._points))
        for position, example in examples.items():
            if example not in self._examples:
                self._examples[example] = self.embed(vectors(self._matrix, [example]))
            for whole, part in zip(points, self._examples[example], strict=True):
                whole[position] = part[0]
        return points

    def _kernel(self, some: Points, others: Points, rows: np.ndarray | None = None) -> np.ndarray:
        rows = np.arange(len(others.places)) if rows is None else rows
        rate = self._decay / 16 / UNIT / self.median_distance
        return manifold_values(
            tuple(some), tuple(others), rows, self._graph.likeness, rate, float(self._share)
        )


def _typical_distances(points: np.ndarray) -> tuple[float, float]:
    """The median distance between two different points, and from a point to its nearest other one."""
    points = points.astype(np.float64)
    distances = np.sqrt(np.maximum(2 - 2 * points @ points.T, 0))
    apart = np.where(distances > 1e-3, distances, np.inf)
    if np.isinf(apart).all():
        return 1.0, 1.0
    # The floor keeps the 16th power within float32.
    return max(float(np.median(apart[np.isfinite(apart)])), 2e-3), float(np.median(apart.min(axis=1)))
