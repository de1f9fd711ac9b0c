"""Two common linear rivals."""

import numpy as np

from repro.feedback.logistic import logistic_weights
from repro.feedback.rankers.start import one_class_scores
from repro.feedback.state import State

NEGATIVE_WEIGHT = 0.5
LOGISTIC_C = 30.0


def rocchio(state: State) -> np.ndarray:
    """Similarity to the mean positive less part of the mean negative; 0 is midway between those means."""
    if not state.evidence.has_both_classes:
        return one_class_scores(state)
    points, relevant = state.pool.blend.directions(state.evidence.items), np.array(state.evidence.relevant)
    positive, negative = points[relevant].mean(axis=0), points[~relevant].mean(axis=0)
    query = positive - NEGATIVE_WEIGHT * negative
    return state.pool.directions @ query - (positive + negative) @ query / 2


def logistic(state: State) -> np.ndarray:
    """The log odds of a logistic regression."""
    if not state.evidence.has_both_classes:
        return one_class_scores(state)
    points = state.pool.blend.directions(state.evidence.items).astype(float)
    # The added 1 is a constant feature, whose coefficient is the intercept.
    weights = logistic_weights(points @ points.T + 1, state.evidence.relevant, 1 / LOGISTIC_C)
    return state.pool.directions @ (weights @ points).astype(np.float32) + weights.sum()
