"""The default ranker: a Gaussian process, with its settings chosen once on development data."""

import numpy as np

from repro.feedback.calibration import chances
from repro.feedback.process import Process
from repro.feedback.state import State

PRIOR_MEAN = -1.0
NOISE = 0.04
WORDS_LIFT = 1.5  # what the best match of a prior adds to the mean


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
    return chances(posterior(state))
