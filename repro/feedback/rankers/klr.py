"""Kernel logistic regression on the papers' kernel: the model by which KLR_bmal picks."""

from typing import Any

import numpy as np

from repro.feedback.logistic import logistic_weights
from repro.feedback.rankers.one_class import one_class_scores
from repro.feedback.state import State

RIDGE = 0.01


def klr(state: State, X: Any = None, intercept: bool = True) -> np.ndarray:
    """The log odds. Labels of one class are fitted too, without the intercept, which would explain all."""
    kernel, evidence = state.pool.rbf, state.evidence
    if not evidence.items:
        return one_class_scores(state, X)
    constant = float(
        intercept and evidence.has_both_classes
    )  # As a feature, its coefficient is the intercept.
    gram = kernel.between(evidence.items, evidence.items) + constant
    weights = logistic_weights(gram, evidence.relevant, RIDGE)
    return kernel.expansion(evidence.items, weights, X) + constant * weights.sum()
