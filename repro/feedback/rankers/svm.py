"""The SVM that ranks for all five methods of Niu, Cheng and Lu."""

from typing import Any

import numpy as np

from repro.feedback.rankers.one_class import one_class_scores
from repro.feedback.state import State

PENALTY = 100


def svm(state: State, X: Any = None) -> np.ndarray:
    """The decision value f of an RBF SVM with C = 100."""
    from sklearn import config_context
    from sklearn.svm import SVC

    if not state.evidence.has_both_classes:
        return one_class_scores(state, X)
    kernel, items = state.pool.rbf, state.evidence.items
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model = SVC(C=PENALTY, kernel="precomputed").fit(kernel.between(items, items), state.evidence.signs)
    return kernel.expansion([items[i] for i in model.support_], model.dual_coef_[0], X) + model.intercept_[0]
