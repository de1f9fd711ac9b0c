"""Two common linear rivals, on the unit vectors that `exact` sees."""

from typing import Any

import numpy as np

from repro.feedback.logistic import logistic_weights
from repro.feedback.rankers.one_class import one_class_scores
from repro.feedback.state import State


def rocchio(state: State, X: Any = None, negative_weight: float = 0.5) -> np.ndarray:
    """Similarity to the mean positive less part of the mean negative; 0 is midway between those means."""
    if not state.evidence.has_both_classes:
        return one_class_scores(state, X)
    points, relevant = (
        state.pool.manifold.unit_vectors(state.evidence.items),
        np.array(state.evidence.relevant),
    )
    positive, negative = points[relevant].mean(axis=0), points[~relevant].mean(axis=0)
    query = positive - negative_weight * negative
    return _normalized(state, X) @ query - (positive + negative) @ query / 2


def logistic(state: State, X: Any = None, C: float = 30.0) -> np.ndarray:
    """The log odds of a logistic regression."""
    if not state.evidence.has_both_classes:
        return one_class_scores(state, X)
    points = state.pool.manifold.unit_vectors(state.evidence.items).astype(float)
    # The added 1 is a constant feature, whose coefficient is the intercept.
    weights = logistic_weights(points @ points.T + 1, state.evidence.relevant, 1 / C)
    return _normalized(state, X) @ (weights @ points).astype(np.float32) + weights.sum()


def _normalized(state: State, X: Any) -> np.ndarray:
    return state.pool.normalized if X is None else state.pool.manifold.normalize(X)
