"""The papers' kernel, exp(-squared distance / beta), on the features as they are."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
lazy from sklearn.metrics.pairwise import rbf_kernel

from repro.feedback.evidence import Item
from repro.feedback.matrix import blocks, dense, is_usual, sample_rows, vectors, without_outliers

KEPT_CELLS = 2**27


class RbfKernel:
    """The K of Niu's Eq. 4. Without a `beta`, it is the mean squared distance between two rows."""

    def __init__(self, matrix: Any, beta: float | None = None) -> None:
        self.matrix, self.dtype = matrix, matrix.dtype
        # Measuring from the middle of the data keeps float32 accurate however far that lies from zero.
        self._centre = without_outliers(matrix[sample_rows(len(self), 256)]).mean(axis=0)
        self._norms = np.concatenate([self._centred_norms(block) for _, block in blocks(matrix)])
        usual = self._norms[is_usual(np.sqrt(np.abs(self._norms)))]
        self.beta = beta or 2 * float(usual.mean(dtype=np.float64)) or 1.0
        self._kept: dict[Item, np.ndarray] = {}

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def squared_distances(self, item: Item) -> np.ndarray:
        """From one item to every row. Always computed singly, since a batch would round differently."""
        if (distances := self._kept.get(item)) is None:
            if len(self._kept) > KEPT_CELLS // len(self):
                self._kept.popitem()
            offset = dense(vectors(self.matrix, [item]))[0].astype(self.dtype) - self._centre
            products = self.matrix @ offset - self._centre @ offset
            distances = self._kept[item] = np.maximum(self._norms + offset @ offset - 2 * products, 0)
            distances.flags.writeable = False
        return distances

    def column(self, item: Item, width: float | None = None) -> np.ndarray:
        """exp(-squared distance / width) from one item to every row. The width is `beta` by default."""
        return np.exp(self.squared_distances(item) * self.dtype.type(-1 / (width or self.beta)))

    def to_rows(self, items: Sequence[Item], rows: np.ndarray | slice) -> np.ndarray:
        """The kernel from each item to the given rows of the pool."""
        distances = np.array([self.squared_distances(item)[rows] for item in items])
        return np.exp(distances * self.dtype.type(-1 / self.beta))

    def between(self, some: Sequence[Item], others: Sequence[Item]) -> np.ndarray:
        """The kernel from each of some items to each of the others, in float64."""
        return self._kernel(vectors(self.matrix, some), vectors(self.matrix, others))

    def expansion(self, items: Sequence[Item], weights: np.ndarray, X: Any = None) -> np.ndarray:
        """The sum over the items of weight times kernel, at every row of the pool or of `X`."""
        total = np.zeros(len(self) if X is None else X.shape[0])
        if X is None:
            for item, weight in zip(items, weights, strict=True):
                total += weight * self.column(item)
        elif items:
            labelled = vectors(self.matrix, items)
            total += np.concatenate([weights @ self._kernel(labelled, block) for _, block in blocks(X)])
        return total

    @cached_property
    def greatest_sum(self) -> float:
        """The greatest sum of a `column`. Trying all would take n x n values, so a sample nominates 128."""
        sample = sample_rows(len(self), 128).tolist()
        estimates = self.expansion(sample, np.ones(len(sample)))
        return max(float(self.column(int(row)).sum()) for row in np.argsort(-estimates)[:128])

    def _kernel(self, some: Any, others: Any) -> np.ndarray:
        if not sparse.issparse(some):
            return np.exp(-cdist(some, others, "sqeuclidean") / self.beta)
        return rbf_kernel(some, others, gamma=1 / self.beta)

    def _centred_norms(self, block: Any) -> np.ndarray:
        if isinstance(block, np.ndarray):
            return np.square(block - self._centre).sum(axis=1)
        return (block * block).sum(axis=1) - 2 * (block @ self._centre) + self._centre @ self._centre
