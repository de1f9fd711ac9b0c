"""Feature-based boosting (Howe, section 2.2)."""

import numpy as np
from scipy import sparse

from repro.boosting._stump_search import StumpSearch
from repro.boosting.adaboost import TIE, AdaBoost, Rule, WeakLearner
from repro.boosting.base import Matrix, to_dense
from repro.compiled import compiled


@compiled()
def best_stump(
    starts: np.ndarray, rows: np.ndarray, entries: np.ndarray, signed_weights: np.ndarray, tie: float
) -> tuple[int, float, int]:
    """The column, threshold and sign of least weighted error, for a matrix in compressed columns.

    `signed_weights` are negative for the negatives. With S their total and C their sum below a threshold,
    the vote "positive above" has the error 1/2 + (C - S / 2), and the opposite vote 1/2 - (C - S / 2).
    """
    total = signed_weights.sum()
    best_column, best_threshold, best_excess = 0, -np.inf, -total / 2
    for column in range(len(starts) - 1):
        values = entries[starts[column] : starts[column + 1]]
        weights = signed_weights[rows[starts[column] : starts[column + 1]]]
        if len(values) < len(signed_weights):  # All the zeros, as one row.
            values, weights = np.append(values, 0.0), np.append(weights, total - weights.sum())
        order, excess = np.argsort(values), -total / 2
        for place in range(len(order) - 1):
            excess += weights[order[place]]
            low, high = values[order[place]], values[order[place + 1]]
            if low < high and abs(excess) > abs(best_excess) + tie:
                best_column, best_threshold, best_excess = column, (low + high) / 2, excess
    return best_column, best_threshold, -1 if best_excess > 0 else 1


class PlainFBoost(AdaBoost):
    """FBoost as the paper describes it: each round sorts every feature and scores every threshold.

    This is the version to read. `FBoost` finds the same stumps with far less work.
    """

    def _weak_learner(self, rows: Matrix, positive: np.ndarray) -> WeakLearner:
        X = sparse.csc_array(rows, dtype=float)

        def best_rule(weights: np.ndarray) -> tuple[Rule, np.ndarray]:
            rule = Rule(*best_stump(X.indptr, X.indices, X.data, np.where(positive, weights, -weights), TIE))
            return rule, to_dense(X[:, [rule.direction]]).ravel() > rule.threshold

        return best_rule

    def _project(self, rows: Matrix, directions: np.ndarray) -> np.ndarray:
        return to_dense(rows[:, directions])

    def _rules_to_grade(self, rows: Matrix, positive: np.ndarray) -> tuple[np.ndarray, ...]:
        """Where one stump is perfect, many usually are, and none is better: all get an equal weight."""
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


class FBoost(PlainFBoost):
    """AdaBoost over stumps: each round takes the feature, threshold and sign of least weighted error.

    The search is exact, and gives the same model for dense and sparse input and on any number of cores.
    `directions_` holds each round's column.

    Args:
        n_estimators: The most rounds of boosting.
        first_weights: "uniform" starts all rows with the same weight, and "balanced" both classes.

    Examples:
        >>> FBoost().fit([[1], [2], [4], [5]], [0, 0, 1, 1]).thresholds_
        array([3.])
    """

    def _weak_learner(self, rows: Matrix, positive: np.ndarray) -> WeakLearner:
        return StumpSearch(rows, positive)
