"""Rankers, which turn the labels so far into a score per row. A name is shorthand for one of these."""

from typing import Any

from repro.errors import ReproError, look_up
from repro.feedback.rankers import estimator, exact, klr, linear, svm
from repro.feedback.state import Ranker

RANKERS: dict[str, Ranker] = {
    "exact": exact.exact,
    "svm": svm.svm,
    "klr": klr.klr,
    "manifold_svm": svm.manifold_svm,
    "fboost": estimator.fboost,
    "vboost": estimator.vboost,
    "rocchio": linear.rocchio,
    "logistic": linear.logistic,
}


def as_ranker(ranker: Any) -> Ranker:
    """From a name, a scikit-learn estimator or a function of a `State`."""
    if isinstance(ranker, str):
        return look_up(RANKERS, ranker, "ranker")
    if isinstance(ranker, type):
        raise ReproError(f"The ranker must be an instance, such as {ranker.__name__}(), not the class.")
    if hasattr(ranker, "fit"):
        return estimator.EstimatorRanker(ranker)
    if not callable(ranker):
        raise ReproError(f"A ranker is a name, a scikit-learn estimator or a function, not {ranker!r}.")
    return ranker
