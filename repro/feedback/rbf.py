"""The papers' kernel, exp(-squared distance / beta), on the features as they are."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from repro.feedback.evidence import Item
from repro.feedback.matrix import blocks, dense, sample_rows, vectors

KEPT_CELLS = 2**27


class RbfKernel:
    """Niu's Eq. 4. Without a `beta`, it is the mean squared distance between two rows."""

    def __init__(self, matrix: Any, beta: float | None = None) -> None:
        self.matrix, self.dtype = matrix, matrix.dtype
        # Measuring from the middle of the data keeps float32 accurate however far that lies from zero.
        self._centre = dense(matrix[sample_rows(len(self), 256)]).mean(axis=0)
        self._norms = np.concatenate([self._centred_norms(block) for _, block in blocks(matrix)])
        self.beta = beta or 2 * float(self._norms.mean(dtype=np.float64)) or 1.0
        self._kept: dict[Item, np.ndarray] = {}

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def squared_distances(self, item: Item) -> np.ndarray:
        """From one item to every row. Always computed singly, since a batch would round differently."""
        if item not in self._kept:
            if len(self._kept) > KEPT_CELLS // len(self):
                self._kept.popitem()
            offset = vectors(self.matrix, [item])[0].astype(self.dtype) - self._centre
            products = self.matrix @ offset - self._centre @ offset
            self._kept[item] = np.maximum(self._norms + offset @ offset - 2 * products, 0)
        return self._kept[item]

    def column(self, item: Item, width: float | None = None) -> np.ndarray:
        """The kernel from one item to every row; with a `width`, Eq. 3."""
        return np.exp(self.squared_distances(item) * self.dtype.type(-1 / (width or self.beta)))

    def expansion(self, items: Sequence[Item], weights: np.ndarray) -> np.ndarray:
        """The sum over the items of weight times kernel, at every row."""
        total = np.zeros(len(self))
        for item, weight in zip(items, weights, strict=True):
            total += weight * self.column(item)
        return total

    def fill(self, columns: np.ndarray, items: Sequence[Item], rows: np.ndarray) -> None:
        for column, item in zip(columns, items, strict=True):
            column[:] = self.column(item) if len(rows) == len(self) else self.column(item)[rows]

    def between(self, some: Sequence[Item], others: Sequence[Item]) -> np.ndarray:
        distances = cdist(vectors(self.matrix, some), vectors(self.matrix, others), "sqeuclidean")
        return np.exp(-distances / self.beta)

    def density(self, item: Item) -> float:
        """Eq. 5: the kernel's sum at this item, over the greatest such sum at any row."""
        return max(float(self.column(item).sum()), 1.0) / self._greatest_sum

    @cached_property
    def _greatest_sum(self) -> float:
        # Trying every row would take n x n kernel values: a sample nominates the densest rows instead.
        sample = sample_rows(len(self), 128).tolist()
        estimates = self.expansion(sample, np.ones(len(sample)))
        return max(float(self.column(int(row)).sum()) for row in np.argsort(-estimates)[:128])

    def _centred_norms(self, block: Any) -> np.ndarray:
        if isinstance(block, np.ndarray):
            return np.square(block - self._centre).sum(axis=1)
        return (block * block).sum(axis=1) - 2 * (block @ self._centre) + self._centre @ self._centre
