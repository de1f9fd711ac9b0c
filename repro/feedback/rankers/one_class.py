"""Scores before both classes have a label, when no classifier can be fitted."""

from typing import Any

import numpy as np

from repro.feedback.state import State


def one_class_scores(state: State, X: Any = None) -> np.ndarray:
    """2 x the mean kernel to the positives - 1 (a reconstruction: the paper does not cover this case).

    With no positive: the prior if there is one, else minus the mean kernel to the negatives.
    """
    evidence = state.evidence
    if state.prior is not None and not any(evidence.relevant):
        return 2 * state.prior.values - 1
    closeness = state.pool.rbf.expansion(evidence.items, np.ones(len(evidence)), X) / max(len(evidence), 1)
    return 2 * closeness - 1 if any(evidence.relevant) else -closeness
