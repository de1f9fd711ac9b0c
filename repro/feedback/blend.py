"""The kernel of the `exact` method: mostly distance on the sphere, partly closeness along the graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from repro.feedback.evidence import Item, split_items
from repro.feedback.graph import AnchorGraph
from repro.feedback.integer_dot import LANES, integer_dots
from repro.feedback.matrix import blocks, sample_rows, vectors
from repro.feedback.sphere import Sphere
from repro.feedback.threads import BLOCK, over_rows

GRAPH_SHARE = 0.05
DECAY = 2.0  # per median distance
GRAPH_SAMPLE = 16384
UNIT = 2**14  # Squared distances, up to 4 UNIT^2, fit 32 bits with room for rounding.


class BlendKernel:
    """k = (1 - g) (1 + DECAY d / 16)^-16 + g (graph coordinates' product), with d in median distances.

    The first term is close to exp(-DECAY d), and compiles to vector instructions where exp does not.
    Points are kept as 16-bit integers. That halves the memory, and integer sums are the same in any order,
    so a search gives the same bits whether its labels came singly or all at once.
    """

    dtype = np.dtype(np.float32)

    def __init__(self, matrix: Any) -> None:
        self._matrix, self._sphere = matrix, Sphere(matrix)
        sample = self._sphere(matrix[sample_rows(len(self), GRAPH_SAMPLE)])
        self._graph = AnchorGraph(sample)
        median, nearest = _typical_distances(sample[:512])
        self._rate = np.float32(DECAY / 16 / UNIT / median)
        # Near-identical: well inside the usual gap to a neighbour. In many dimensions no pair comes within a
        # tenth of the median by chance, which still finds the bursts in a pool that is mostly bursts.
        tiny = np.clip(nearest / 2 / median, 0.1 * min(1, sample.shape[1] / 64), 0.25)
        self.near_identical = (1 - GRAPH_SHARE) * np.exp(-DECAY * tiny) + GRAPH_SHARE * 0.9

        self._outside: dict[bytes, list[np.ndarray]] = {}
        self._points = [
            np.empty((len(self), *part.shape[1:]), part.dtype) for part in self._embed(matrix[:1])
        ]
        for start, block in blocks(matrix):
            for whole, part in zip(self._points, self._embed(block), strict=True):
                whole[start : start + len(part)] = part

    def __len__(self) -> int:
        return self._matrix.shape[0]

    def fill(self, columns: np.ndarray, items: Sequence[Item], rows: np.ndarray) -> None:
        over_rows(
            _fill, len(rows), len(items), columns, *self._gather(items), *self._points, rows, self._rate
        )

    def between(self, some: Sequence[Item], others: Sequence[Item]) -> np.ndarray:
        values = np.empty((len(some), len(others)), self.dtype)
        rows = np.arange(len(others))
        _fill(0, len(rows), values, *self._gather(some), *self._gather(others), rows, self._rate)
        return values

    def directions(self, items: Sequence[Item] | None = None) -> np.ndarray:
        """The unit vectors on the sphere, of the items or of every row."""
        return (self._points if items is None else self._gather(items))[0] / np.float32(UNIT)

    def _embed(self, rows: Any) -> list[np.ndarray]:
        on_sphere = self._sphere(rows)
        place, graph = _to_integers(on_sphere), _to_integers(self._graph(on_sphere))
        return [place, graph, np.einsum("ij,ij->i", place, place, dtype=np.int32)]

    def _gather(self, items: Sequence[Item]) -> list[np.ndarray]:
        rows, outside = split_items(items)
        points = [part.take(rows, axis=0) for part in self._points]
        for position, item in outside.items():
            if item not in self._outside:
                self._outside[item] = self._embed(vectors(self._matrix, [item]))
            for whole, part in zip(points, self._outside[item], strict=True):
                whole[position] = part[0]
        return points


def _typical_distances(points: np.ndarray) -> tuple[float, float]:
    """The median distance between two different points, and from a point to its nearest other one."""
    points = points.astype(np.float64)
    distances = np.sqrt(np.maximum(2 - 2 * points @ points.T, 0))
    apart = np.where(distances > 1e-3, distances, np.inf)
    if np.isinf(apart).all():
        return 1.0, 1.0
    return float(np.median(apart[np.isfinite(apart)])), float(np.median(apart.min(axis=1)))


def _to_integers(unit_vectors: np.ndarray) -> np.ndarray:
    count, width = unit_vectors.shape
    padded = np.zeros((count, -(-width // LANES) * LANES), np.int16)
    padded[:, :width] = np.rint(unit_vectors * UNIT)
    return padded


@njit(cache=True, nogil=True, error_model="numpy")
def _fill(
    begin: int,
    end: int,
    columns: np.ndarray,
    item_places: np.ndarray,
    item_graph: np.ndarray,
    item_norms: np.ndarray,
    places: np.ndarray,
    graph: np.ndarray,
    norms: np.ndarray,
    rows: np.ndarray,
    rate: float,
) -> None:
    on_sphere = np.empty((len(columns), BLOCK + 16), np.int32)  # Padded, or its rows would share cache sets.
    on_graph = np.empty_like(on_sphere)
    for start in range(begin, end, BLOCK):
        size = min(BLOCK, end - start)
        for i in range(start, start + size, 4):
            four = (rows[i], rows[min(i + 1, end - 1)], rows[min(i + 2, end - 1)], rows[min(i + 3, end - 1)])
            for item in range(len(columns)):
                products = integer_dots(places, four, item_places, item)
                links = integer_dots(graph, four, item_graph, item)
                for k in range(4):
                    on_sphere[item, i - start + k], on_graph[item, i - start + k] = products[k], links[k]
        block_norms = norms[rows[start : start + size]]
        for item in range(len(columns)):
            out, norm = columns[item, start:], item_norms[item]
            for i in range(size):
                distance = np.sqrt(np.float32(np.int32(norm + block_norms[i] - 2 * on_sphere[item, i])))
                near = np.float32(1) / (np.float32(1) + rate * distance)
                for _ in range(4):
                    near *= near
                linked = np.float32(GRAPH_SHARE / UNIT**2) * np.float32(on_graph[item, i])
                out[i] = np.float32(1 - GRAPH_SHARE) * near + linked
