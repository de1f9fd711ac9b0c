"""Vector-based boosting (Howe, section 2.2)."""

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from repro.boosting.adaboost import TIE, AdaBoost, Rule, WeakLearner, midpoint
from repro.boosting.base import Matrix

_SAME_COSINE = 1e-12  # No threshold goes between cosines that differ only by rounding.


class VBoost(AdaBoost):
    """AdaBoost over hypercones: each round thresholds the cosine to one axis, given by `cone_axis`.

    Rows count by direction only, and an empty row has cosine 0 to every axis. `directions_` holds each
    round's axis.

    Args:
        n_estimators: The most rounds of boosting.
        first_weights: "uniform" starts all rows with the same weight, and "balanced" both classes.

    Examples:
        >>> VBoost().fit([[1, 0], [0, 1]], [0, 1]).predict([[9, 1], [1, 9]])
        array([0, 1])
    """

    def _weak_learner(self, rows: Matrix, positive: np.ndarray) -> WeakLearner:
        positives, negatives = (unit_rows(rows[np.flatnonzero(members)]) for members in (positive, ~positive))

        def best_cone(weights: np.ndarray) -> tuple[Rule, np.ndarray]:
            axis = cone_axis(weights[positive] @ positives, weights[~positive] @ negatives)
            cosines = np.empty(len(weights))
            cosines[positive], cosines[~positive] = positives @ axis, negatives @ axis
            threshold, sign = best_threshold(cosines, positive, weights)
            return Rule(axis, threshold, sign), cosines > threshold

        return best_cone

    def _project(self, rows: Matrix, directions: np.ndarray) -> np.ndarray:
        return safe_sparse_dot(unit_rows(rows), directions.T)


def cone_axis(v_p: np.ndarray, v_n: np.ndarray) -> np.ndarray:
    """Howe's Eq. 1: the normal of the plane that bisects the angle between the weighted class sums.

    The printed equation subtracts a scalar from a vector. The normal that the text describes is
    v_p / |v_p| - v_n / |v_n|. It is returned at unit length, or as zeros where the sums point the same way.

    >>> cone_axis(np.array([5.0, 0.0]), np.array([0.0, 0.1])).round(3)
    array([ 0.707, -0.707])
    """
    return _unit(_unit(v_p) - _unit(v_n), least_length=1e-9)


def best_threshold(values: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> tuple[float, int]:
    """The threshold of least weighted error, and the vote above it. Minus infinity is the constant vote."""
    order = values.argsort()
    ordered = np.append(-np.inf, values[order])
    # The error of "positive above": all negatives at first; passing a row mends or makes one mistake.
    errors = (
        weights[~positive].sum() + np.append(0, np.where(positive, weights, -weights)[order].cumsum())[:-1]
    )
    edges = np.where(np.diff(ordered) > _SAME_COSINE, np.abs(errors - 0.5), -1)
    best = int((edges >= edges.max() - TIE).argmax())
    return midpoint(ordered[best], ordered[best + 1]), 1 if errors[best] <= 0.5 else -1


def unit_rows(rows: Matrix) -> Matrix:
    """Each row over its length, in double precision. An empty row stays empty."""
    return normalize(rows.astype(float), copy=False)


def _unit(vector: np.ndarray, least_length: float = 0.0) -> np.ndarray:
    length = np.linalg.norm(vector)
    return vector / length if length > least_length else np.zeros_like(vector)
