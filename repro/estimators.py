"""Fit any scikit-learn estimator to relevant and other rows, and rank by it."""

from typing import Any

import numpy as np
from sklearn.base import clone

from repro.errors import ReproError


def fit_copy(estimator: Any, X: Any, relevant: np.ndarray, seed: int) -> Any:
    """A fitted copy, seeded wherever the estimator leaves its `random_state` open.

    A classifier learns 1 for relevant and 0 for the rest, a regressor +1 and -1, and an outlier detector
    sees the relevant rows alone.
    """
    model = clone(estimator, safe=False)
    if hasattr(model, "get_params"):
        settings = model.get_params()
        model.set_params(**{k: seed for k in settings if k.endswith("random_state") and settings[k] is None})
    kind = model.__sklearn_tags__().estimator_type if hasattr(model, "__sklearn_tags__") else None
    if kind == "outlier_detector":
        model.fit(X[np.flatnonzero(relevant)])
    else:
        model.fit(X, np.where(relevant, 1.0, -1.0) if kind == "regressor" else relevant.astype(int))
    return model


def relevance_scores(model: Any, X: Any) -> np.ndarray:
    """A score per row that is above 0 where the model takes it for relevant."""
    if hasattr(model, "decision_function"):
        return np.asarray(model.decision_function(X), float)
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X), float)[:, 1] - 0.5
    if hasattr(model, "predict"):
        return np.asarray(model.predict(X), float) - (0.5 if hasattr(model, "classes_") else 0)
    raise ReproError(f"{type(model).__name__} has no decision_function, predict_proba or predict to rank by.")
