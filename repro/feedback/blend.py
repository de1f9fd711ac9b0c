"""The kernel of the `exact` method: mostly distance on the sphere, partly closeness along the graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from repro.feedback.evidence import Item
from repro.feedback.graph import AnchorGraph
from repro.feedback.matrix import blocks, sample_rows, vectors
from repro.feedback.sphere import Sphere
from repro.feedback.threads import BLOCK, over_rows

GRAPH_SHARE = 0.07
DECAY = 2.0  # per median distance
GRAPH_SAMPLE = 16384
UNIT = 2**15 - 1
LANES = 32  # 16-bit numbers in the widest vector register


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
        rows = np.array([item if isinstance(item, int) else 0 for item in items], np.intp)
        points = [part[rows] for part in self._points]
        for position, item in enumerate(items):
            if isinstance(item, bytes):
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


@njit(inline="always")
def _four_products(point: np.ndarray, others: np.ndarray, first: int, out: np.ndarray, column: int) -> None:
    """Products with four of `others`, so that each number of `point` is loaded once for all four."""
    last = len(others) - 1
    a, b = others[first], others[min(first + 1, last)]
    c, d = others[min(first + 2, last)], others[min(first + 3, last)]
    sum_a = sum_b = sum_c = sum_d = np.int32(0)
    for j in range(len(point)):
        value = np.int32(point[j])
        sum_a = np.int32(sum_a + value * np.int32(a[j]))
        sum_b = np.int32(sum_b + value * np.int32(b[j]))
        sum_c = np.int32(sum_c + value * np.int32(c[j]))
        sum_d = np.int32(sum_d + value * np.int32(d[j]))
    out[0, column], out[1, column], out[2, column], out[3, column] = sum_a, sum_b, sum_c, sum_d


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
    on_sphere, on_graph = np.empty((4, BLOCK), np.int32), np.empty((4, BLOCK), np.int32)
    for start in range(begin, end, BLOCK):
        block = rows[start : min(start + BLOCK, end)]
        block_norms = norms[block]
        for first in range(0, len(columns), 4):
            for i, row in enumerate(block):
                _four_products(places[row], item_places, first, on_sphere, i)
                _four_products(graph[row], item_graph, first, on_graph, i)
            for lane in range(min(4, len(columns) - first)):
                out, norm = columns[first + lane, start:], item_norms[first + lane]
                for i in range(len(block)):
                    distance = np.sqrt(np.float32(norm + block_norms[i] - 2 * on_sphere[lane, i]))
                    near = np.float32(1) / (np.float32(1) + rate * distance)
                    for _ in range(4):
                        near *= near
                    along_graph = np.float32(GRAPH_SHARE / UNIT**2) * np.float32(on_graph[lane, i])
                    out[i] = np.float32(1 - GRAPH_SHARE) * near + along_graph
