"""The SVM that ranks for all five methods of Niu, Cheng and Lu, and the same on the kernel of `exact`."""

from typing import Any

import numpy as np
lazy from sklearn import config_context
lazy from sklearn.svm import SVC

from repro.feedback.cholesky import Kernel
from repro.feedback.evidence import Item
from repro.feedback.rankers.exact import exact
from repro.feedback.rankers.one_class import one_class_scores
from repro.feedback.state import State

PENALTY = 100


def svm(state: State, X: Any = None, C: float = PENALTY) -> np.ndarray:
    """The decision value f of an SVM on the papers' kernel."""
    if not state.evidence.has_both_classes:
        return one_class_scores(state, X)
    support, weights, intercept = _fit(state, state.pool.rbf, C)
    return state.pool.rbf.expansion(support, weights, X) + intercept


def manifold_svm(state: State, X: Any = None, C: float = PENALTY) -> np.ndarray:
    """The same on the kernel of `exact`, with its preparation and graph. With one class, it is `exact`."""
    if not state.evidence.has_both_classes:
        return exact(state, X)
    kernel = state.pool.manifold
    support, weights, intercept = _fit(state, kernel, C)
    if X is not None:
        return kernel.expansion(support, weights, X) + intercept
    columns: dict[Item, np.ndarray] = state.remember("manifold columns", None, dict)
    if new := [item for item in support if item not in columns]:
        columns.update(zip(new, kernel.to_rows(new, slice(None)), strict=True))
    return weights.astype(kernel.dtype) @ np.array([columns[item] for item in support]) + intercept


def _fit(state: State, kernel: Kernel, C: float) -> tuple[list[Item], np.ndarray, float]:
    items = state.evidence.items
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model = SVC(C=C, kernel="precomputed").fit(kernel.between(items, items), state.evidence.signs)
    return [items[i] for i in model.support_], model.dual_coef_[0], model.intercept_[0]
