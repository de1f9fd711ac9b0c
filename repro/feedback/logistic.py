"""Kernel logistic regression on a few labels."""

import numpy as np
from scipy.special import expit

MAX_STEPS = 50


def logistic_weights(gram: np.ndarray, relevant: tuple[bool, ...], ridge: float) -> np.ndarray:
    """The a that minimises the log loss of f = K a, plus ridge / 2 x a'Ka, by Newton's method.

    scikit-learn has no kernel form.
    """
    weights, targets, penalty = np.zeros(len(gram)), np.array(relevant, float), ridge * np.eye(len(gram))
    for _ in range(MAX_STEPS):
        p = expit(gram @ weights)
        step = np.linalg.solve((p * (1 - p))[:, None] * gram + penalty, p - targets + ridge * weights)
        weights -= step
        if np.abs(gram @ step).max() < 1e-4:
            break
    return weights
