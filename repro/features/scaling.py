"""Scalings: transformers that are fitted to a collection, and can then map a picture from outside it.

Any scikit-learn transformer will do. One with `partial_fit` sees every row, and any other a sample.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse
lazy from sklearn.preprocessing import MinMaxScaler, StandardScaler
lazy from sklearn.utils.extmath import randomized_svd

WHITENED_COLUMNS = 256
_NOISE = 1e-4  # Raw `classic` rows of unrelated pictures lie about 1 apart.


class MinMax:
    """Each column spans 0 to 1 over the collection; a constant one becomes 0."""

    def __init__(self) -> None:
        self._scaler = MinMaxScaler()

    def partial_fit(self, raw: np.ndarray) -> Self:
        self._scaler.partial_fit(raw)
        return self

    def transform(self, raw: np.ndarray) -> np.ndarray:
        # The scaler's own product rounds differently, which changes picks and so Table IV's last digit.
        span = self._scaler.data_range_
        return (raw - self._scaler.data_min_) / np.where(span > 0, span, 1)


class DeviationCut:
    """Howe's sparse Tieu-Viola: standard scores, with those under `deviations` in size set to zero."""

    def __init__(self, deviations: float = 2.5) -> None:
        self.deviations, self._scaler = deviations, StandardScaler()

    def partial_fit(self, raw: np.ndarray) -> Self:
        self._scaler.partial_fit(raw)
        return self

    def transform(self, raw: np.ndarray) -> sparse.csr_array:
        scores = self._scaler.transform(raw)
        # A column that varies only by rounding has no outliers.
        varies = self._scaler.scale_ > 1e-6 * np.abs(self._scaler.mean_) + 1e-30
        return sparse.csr_array(scores * ((np.abs(scores) >= self.deviations) & varies))


class Uncut(DeviationCut):
    """The same scores with none set to zero, for every `step`-th column, since all are too many."""

    def __init__(self, step: int = 8) -> None:
        super().__init__(0)
        self.step = step

    def transform(self, raw: np.ndarray) -> Any:
        return np.ascontiguousarray(self._scaler.transform(raw)[:, :: self.step])


class Whitening:
    """The first 256 principal components, each over the root of its deviation, then rows of unit length.

    Raw distances are ruled by a few directions, such as overall roughness, and full whitening would give
    noise as much weight as these. Half-way retrieves best. A small collection spans fewer
    components. The last column then holds how far a picture lies outside them, or anything at all would
    seem to resemble one of the few.
    """

    def fit(self, raw: np.ndarray) -> Self:
        self.mean = raw.mean(axis=0, dtype=float).astype(np.float32)
        _, sizes, axes = randomized_svd(raw - self.mean, WHITENED_COLUMNS, n_iter=2, random_state=0)
        deviations = sizes / np.sqrt(len(raw))
        real = np.flatnonzero(deviations > _NOISE)
        self.projection = np.zeros((len(self.mean), WHITENED_COLUMNS), np.float32)
        self.projection[:, real] = axes[real].T / np.sqrt(deviations[real])
        self.span = axes[real] if len(real) < WHITENED_COLUMNS else None
        self.outside_weight = np.float32(np.median(deviations[real]) ** -0.5 if len(real) else 1)
        return self

    def transform(self, raw: np.ndarray) -> np.ndarray:
        centred = raw - self.mean
        rows = centred @ self.projection
        if self.span is not None:
            outside = np.linalg.norm(centred - centred @ self.span.T @ self.span, axis=1)
            rows[:, -1] = self.outside_weight * outside * (outside > 10 * _NOISE)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _NOISE)
