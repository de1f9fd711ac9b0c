"""Feature-based boosting (Howe, section 2.2)."""

import numpy as np

from repro.boosting.adaboost import AdaBoost, WeakLearner
from repro.boosting.base import Matrix, to_dense
from repro.boosting.stumps import StumpSearch


class FBoost(AdaBoost):
    """AdaBoost over stumps: each round takes the feature, threshold and sign of least weighted error.

    The search is exact, and gives the same model for dense and sparse input. `directions_` holds each round's
    column. See `AdaBoost` for the parameters.

    >>> FBoost().fit([[1], [2], [4], [5]], [0, 0, 1, 1]).thresholds_
    array([3.])
    """

    def _weak_learner(self, rows: Matrix, positive: np.ndarray) -> WeakLearner:
        return StumpSearch(rows, positive)

    def _project(self, rows: Matrix, directions: np.ndarray) -> np.ndarray:
        return to_dense(rows[:, directions])

    def _rules_to_grade(self, rows: Matrix, positive: np.ndarray) -> tuple[np.ndarray, ...]:
        """Where one stump is perfect, many usually are, and none is better: all get an equal say."""
        if self.estimator_errors_.tolist() != [0]:
            return super()._rules_to_grade(rows, positive)
        (negative_low, negative_high), (positive_low, positive_high) = (
            (to_dense(members.min(axis=0)).ravel().astype(float), to_dense(members.max(axis=0)).ravel())
            for members in (rows[np.flatnonzero(~positive)], rows[np.flatnonzero(positive)])
        )
        rises, falls = positive_low > negative_high, positive_high < negative_low
        thresholds = np.where(rises, positive_low + negative_high, positive_high + negative_low) / 2
        columns = np.flatnonzero(rises | falls)
        return columns, thresholds[columns], np.where(rises[columns], 1.0, -1.0)
