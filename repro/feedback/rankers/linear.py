"""Two common linear rivals."""

import numpy as np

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
    from sklearn.linear_model import LogisticRegression

    if not state.evidence.has_both_classes:
        return one_class_scores(state)
    points = state.pool.blend.directions(state.evidence.items)
    model = LogisticRegression(C=LOGISTIC_C, solver="liblinear", random_state=0)
    model.fit(points, state.evidence.signs)
    return state.pool.directions @ model.coef_[0].astype(np.float32) + model.intercept_[0]
