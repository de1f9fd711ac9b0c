"""Map any feature matrix to unit vectors, so that one set of defaults fits them all."""

from typing import Any

import numpy as np
from scipy import sparse
lazy from sklearn.utils.extmath import randomized_svd

from repro.feedback.matrix import sample_rows, without_outliers

SAMPLE = 4096
SPARSE_COMPONENTS = 256
STRAY_NEGATIVES = 1e-4


class Normalizer:
    """Fitted to a matrix, it maps that matrix's rows, or others like them, to unit vectors in four steps.

    1. Features that are not negative are mostly counts and shares, whose noise grows with their size. Their
       square root is taken, which evens that out.
    2. The rows are centred, and scaled so that a typical one has length 1.
    3. The constant coordinate `bias` is added. It keeps apart rows that lie in one direction from the centre.
    4. Each row is divided by its length.
    """

    def __init__(self, matrix: Any, bias: float) -> None:
        self._bias = bias
        sample = without_outliers(matrix[sample_rows(matrix.shape[0], SAMPLE)])
        values = sample.data if sparse.issparse(sample) else sample
        # Rounding errors and a few faulty cells must not decide this for the whole matrix.
        negatives = np.count_nonzero(values < -1e-6 * values.max(initial=0))
        self._rooted = negatives <= STRAY_NEGATIVES * values.size
        self._components = None
        sample = self._root(sample)
        if sparse.issparse(sample):
            self._columns = np.union1d(sample.indices, [0])  # Most columns of hashed features are empty.
            sample = sample[:, self._columns]
            self._components = randomized_svd(sample, SPARSE_COMPONENTS, n_iter=2, random_state=0)[2].T
            sample = sample @ self._components
        self._centre = sample.mean(axis=0, dtype=np.float64).astype(sample.dtype)
        # The mean takes over from the median when most rows are one and the same.
        radii = np.linalg.norm((sample - self._centre).astype(np.float64), axis=1)
        self._radius = float(np.median(radii) or radii.mean() or 1.0)

    def __call__(self, rows: Any) -> np.ndarray:
        """Unit float32 vectors for a block of rows."""
        rows = self._root(rows)
        if self._components is not None:
            rows = rows[:, self._columns] @ self._components
        points = np.full((len(rows), rows.shape[1] + 1), self._bias, np.float32)
        points[:, :-1] = np.clip((rows - self._centre) / self._radius, -1e15, 1e15)
        points /= np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
        return points

    def _root(self, rows: Any) -> Any:
        if not self._rooted:
            return rows
        return (
            abs(rows).sqrt() * rows.sign() if sparse.issparse(rows) else np.copysign(abs(rows) ** 0.5, rows)
        )
