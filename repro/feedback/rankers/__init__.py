"""Rankers by name. Each maps a `State` to a score per row, with 0 at the boundary of relevance."""

from collections.abc import Callable

import numpy as np

from repro.feedback.rankers import boosted, exact, linear, svm
from repro.feedback.state import State

RANKERS: dict[str, Callable[[State], np.ndarray]] = {
    "exact": exact.exact,
    "svm": svm.svm,
    "fboost": boosted.fboost,
    "vboost": boosted.vboost,
    "rocchio": linear.rocchio,
    "logistic": linear.logistic,
}
