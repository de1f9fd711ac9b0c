"""Map any feature matrix onto the unit sphere, so that one set of defaults fits them all."""

from typing import Any

import numpy as np
from scipy import sparse

from repro.feedback.matrix import sample_rows

SAMPLE = 4096
SPARSE_COMPONENTS = 256
LIFT = 0.5


class Sphere:
    """Root, centre, scale, lift and normalise.

    Features that are never negative are mostly counts and shares, whose noise grows with their size; the
    square root evens that out. The lift is a constant extra coordinate. It keeps apart points that lie in
    one direction from the centre, which plain normalising would merge.
    """

    def __init__(self, matrix: Any) -> None:
        self._rooted = matrix.min() >= 0
        self._components = None
        sample = self._flatten(matrix[sample_rows(matrix.shape[0], SAMPLE)])
        if sparse.issparse(sample):
            from sklearn.utils.extmath import randomized_svd

            self._components = randomized_svd(sample, SPARSE_COMPONENTS, n_iter=2, random_state=0)[2].T
            sample = sample @ self._components
        self._centre = sample.mean(axis=0, dtype=np.float64).astype(sample.dtype)
        # The median ignores a few wild rows; the mean takes over when most rows are one and the same.
        radii = np.linalg.norm((sample - self._centre).astype(np.float64), axis=1)
        self._radius = float(np.median(radii) or radii.mean() or 1.0)

    def __call__(self, rows: Any) -> np.ndarray:
        """Unit float32 vectors for a block of rows."""
        flat = self._flatten(rows)
        if self._components is not None:
            flat = flat @ self._components
        points = np.full((len(flat), flat.shape[1] + 1), LIFT, np.float32)
        points[:, :-1] = np.clip((flat - self._centre) / self._radius, -1e15, 1e15)
        points /= np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
        return points

    def _flatten(self, rows: Any) -> Any:
        if not self._rooted:
            return rows
        return rows.sqrt() if sparse.issparse(rows) else np.copysign(np.sqrt(np.abs(rows)), rows)
