"""QUIRE (Huang, Jin and Zhou) without its n x n inverse, plain and with certainty propagation."""

from math import inf
from typing import Annotated

import numpy as np
from annotated_types import Interval

from repro.feedback.gaussian_process import GaussianProcess
from repro.feedback.matrix import smallest
from repro.feedback.rankers.svm import svm
from repro.feedback.samplers.asymmetric import Propagation
from repro.feedback.state import State, sampler

Positive = Annotated[float, Interval(gt=0, lt=inf)]


def quire_values(state: State, ridge: float = 1.0) -> np.ndarray:
    """y'By + (1 + |m|)^2 / v, with B = (K_ll + ridge I)^-1, m = K_sl B y and v = K_ss + ridge - K_sl B K_ls.

    These are the mean and variance of a Gaussian process with noise `ridge`, updated after each label.
    """
    process = _process(state, ridge)
    labelled = np.square(process.factor.standardized_residuals).sum()
    return labelled + (1 + np.abs(process.mean)) ** 2 / (process.variance + ridge)


@sampler(ranker=svm, one_by_one=True)
def quire(state: State, count: int, ridge: Positive = 1.0) -> list[int]:
    """The smallest values."""
    return smallest(quire_values(state, ridge), count, state.available).tolist()


@sampler(ranker=svm, one_by_one=True)
def quire_propagation(state: State, count: int, ridge: Positive = 1.0, radius: Positive = 0.25) -> list[int]:
    """Representative sampling with certainty propagation, the "QUIRE" of Niu's tables: a reconstruction.

    It is QUIRE's criterion, with 2 p - 1 in place of the predicted label m. The certainty p starts from the
    SVM and follows each answer by Niu's Eq. 2, with one width for all: without density or asymmetry.
    """
    p = Propagation(state, radius, c=1, use_density=False).certainty()
    values = (1 + np.abs(2 * p - 1)) ** 2 / (_process(state, ridge).variance.astype(float) + ridge)
    return smallest(values, count, state.available).tolist()


def _process(state: State, ridge: float) -> GaussianProcess:
    return state.remember(quire, ridge, lambda: GaussianProcess(state.pool.rbf, ridge, 0.0)).given(
        state.evidence
    )
