"""Any scikit-learn estimator as a ranker, and Howe's learners as such: the use that he proposes for them."""

from typing import Any

import numpy as np

from repro.errors import blamed
from repro.feedback.matrix import vectors
from repro.feedback.rankers.one_class import one_class_scores
from repro.feedback.state import State
lazy from repro.boosting.fboost import FBoost
lazy from repro.boosting.vboost import VBoost
lazy from repro.estimators import fit_copy, relevance_scores

BOOSTING_ROUNDS = 100


class EstimatorRanker:
    """Fits a fresh copy of the estimator to the labelled rows, as they are."""

    def __init__(self, estimator: Any, response: str | None = None) -> None:
        self.estimator, self.response = estimator, response
        self.__name__ = type(estimator).__name__

    def __call__(self, state: State, X: Any = None) -> np.ndarray:
        if not state.evidence.has_both_classes:
            return one_class_scores(state, X)
        labelled, relevant = vectors(state.X, state.evidence.items), np.array(state.evidence.relevant)
        rows = state.X if X is None else X
        with blamed(
            f"the ranker {self.__name__}, on {relevant.sum()} relevant and {(~relevant).sum()} other labels"
        ):
            model = fit_copy(self.estimator, labelled.astype(state.X.dtype), relevant, state.seed)
            return getattr(model, self.response)(rows) if self.response else relevance_scores(model, rows)


def fboost(state: State, X: Any = None) -> np.ndarray:
    """Boosted stumps."""
    return _boosted(FBoost, state, X)


def vboost(state: State, X: Any = None) -> np.ndarray:
    """Boosted cones."""
    return _boosted(VBoost, state, X)


def _boosted(learner: type, state: State, X: Any) -> np.ndarray:
    # One rule can separate a handful of labels, and its plain vote would have just two values.
    return EstimatorRanker(learner(BOOSTING_ROUNDS, "balanced"), "graded_decision_function")(state, X)
