"""Howe's learners on a user's labels: the use that his conclusion proposes."""

import numpy as np

from repro.feedback.matrix import vectors
from repro.feedback.rankers.start import one_class_scores
from repro.feedback.state import State

ROUNDS = 100


def fboost(state: State) -> np.ndarray:
    from repro.boosting.fboost import FBoost

    return _boosted(FBoost, state)


def vboost(state: State) -> np.ndarray:
    from repro.boosting.vboost import VBoost

    return _boosted(VBoost, state)


def _boosted(learner: type, state: State) -> np.ndarray:
    if not state.evidence.has_both_classes:
        return one_class_scores(state)
    model = learner(n_estimators=ROUNDS, first_weights="balanced")
    model.fit(vectors(state.pool.matrix, state.evidence.items), state.evidence.signs)
    # One stump can separate a handful of labels, and its plain vote would have just two values.
    return model.graded_decision_function(state.pool.matrix)
