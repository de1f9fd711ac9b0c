"""The default ranker: a Gaussian process, with its settings chosen once on development data."""

from typing import Any

import numpy as np

from repro.feedback.calibration import chances
from repro.feedback.gaussian_process import GaussianProcess
from repro.feedback.state import State

PRIOR_MEAN = -1.0
NOISE = 0.04
PRIOR_WEIGHT = 1.5  # what the best match of a prior adds to the mean


def posterior(state: State) -> GaussianProcess:
    """The process after every label so far."""

    def start() -> GaussianProcess:
        shift = None if state.prior is None else PRIOR_WEIGHT * state.prior.values
        return GaussianProcess(state.pool.manifold, NOISE, PRIOR_MEAN, shift)

    return state.remember(posterior, state.prior, start).given(state.evidence)


def exact(state: State, X: Any = None, prior: np.ndarray | None = None) -> np.ndarray:
    """The posterior mean of labels that are +1 or -1. `prior` is that of the rows `X`."""
    if X is None:
        return posterior(state).mean.copy()
    return posterior(state).mean_at(X) + (0 if prior is None else PRIOR_WEIGHT * prior)


def probabilities(state: State, X: Any = None, prior: np.ndarray | None = None) -> np.ndarray:
    """The chance that each row is relevant."""
    return chances(posterior(state), exact(state, X, prior))
