"""The default ranker: a Gaussian process, with its settings chosen once on development data."""

import numpy as np
from scipy.special import expit

from repro.feedback.process import Process
from repro.feedback.state import State

PRIOR_MEAN = -0.9
NOISE = 0.06
WORDS_LIFT = 1.4  # what the best match of a prior adds to the mean


def posterior(state: State) -> Process:
    """The process after every label so far."""

    def start() -> Process:
        shift = None if state.prior is None else WORDS_LIFT * np.frombuffer(state.prior, np.float32)
        return Process(state.pool.blend, NOISE, PRIOR_MEAN, shift)

    return state.remember(posterior, state.prior, start).given(state.evidence)


def exact(state: State) -> np.ndarray:
    """The posterior mean of labels that are +1 or -1."""
    return posterior(state).mean.copy()


def probabilities(state: State) -> np.ndarray:
    """The chance that each row is relevant."""
    return expit(7 * posterior(state).mean.astype(float))
