"""QUIRE (Huang, Jin and Zhou) without its n x n inverse."""

from math import inf
from typing import Annotated

import numpy as np
from annotated_types import Interval

from repro.feedback.gaussian_process import GaussianProcess
from repro.feedback.matrix import smallest
from repro.feedback.rankers.svm import svm
from repro.feedback.state import State, sampler


def quire_values(state: State, ridge: float = 1.0) -> np.ndarray:
    """y'By + (1 + |m|)^2 / v, with B = (K_ll + ridge I)^-1, m = K_sl B y and v = K_ss + ridge - K_sl B K_ls.

    These are the mean and variance of a Gaussian process with noise `ridge`, updated after each label.
    """
    process = state.remember(quire, ridge, lambda: GaussianProcess(state.pool.rbf, ridge, 0.0))
    labelled = np.square(process.given(state.evidence).factor.standardized_residuals).sum()
    return labelled + (1 + np.abs(process.mean)) ** 2 / (process.variance + ridge)


@sampler(ranker=svm, one_by_one=True)
def quire(state: State, count: int, ridge: Annotated[float, Interval(gt=0, lt=inf)] = 1.0) -> list[int]:
    """The smallest values. The paper's QUIRE row is an unspecified batch form; this is a reconstruction."""
    return smallest(quire_values(state, ridge), count, state.available).tolist()
