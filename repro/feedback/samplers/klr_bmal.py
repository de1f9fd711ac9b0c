"""Batch selection for kernel logistic regression (Hoi, Jin and Lyu): a reconstruction."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from annotated_types import Ge
from scipy.special import expit

from repro.feedback.matrix import smallest
from repro.feedback.rankers.klr import klr
from repro.feedback.rankers.one_class import one_class_scores
from repro.feedback.rankers.svm import svm
from repro.feedback.state import State, sampler

TOLERANCE = 1e-6
MAX_STEPS = 100


@sampler(ranker=svm)
def klr_bmal(
    state: State,
    count: int,
    eigenpairs: Annotated[int, Ge(1)] = 20,
    unit_length: Annotated[bool, "of each row's kernel values to the labels"] = True,
    intercept: Annotated[bool, "of the logistic regression"] = True,
) -> list[int]:
    """The rows with the largest weights in a design that covers the pool's Fisher information.

    A row is described by its kernel values to the labelled rows. Without `unit_length`, those vectors are
    longest beside the labels, which draws the picks there.
    """
    refit, settings = state.at_last_refit, (eigenpairs, unit_length, intercept)
    weights = state.remember(
        klr_bmal, (refit.evidence, state.prior, settings), lambda: _design(refit, *settings)
    )
    return smallest(-weights, count, state.available).tolist()


def design_steps(values: np.ndarray, gains: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """Minimise sum_r e_r / D_r, with D = A q, over probability vectors q; yields the objective and q.

    `values` is e and `gains` is A, one row per eigenpair. The step q_i *= sqrt(sum_r e_r A_ri / D_r^2),
    then normalised, never raises the objective.
    """
    design = np.full(gains.shape[1], 1 / gains.shape[1], gains.dtype)
    previous = np.inf
    for _ in range(MAX_STEPS):
        covered = gains @ design
        objective = float((values / covered).sum())
        yield objective, design
        if previous - objective < TOLERANCE * objective:
            return
        previous = objective
        # The floor keeps vanishing weights out of the subnormal range, where arithmetic is very slow.
        design = np.maximum(design * np.sqrt((values / covered / covered) @ gains), 1e-20)
        design /= design.sum()


def _design(state: State, eigenpairs: int, unit_length: bool, intercept: bool) -> np.ndarray:
    kernel, items = state.pool.rbf, state.evidence.items
    if not items:
        return one_class_scores(state)
    to_labels = np.stack([kernel.column(item) for item in items])
    p = expit(klr(state, None, intercept))
    spread = (p * (1 - p)).astype(kernel.dtype)
    spread[state.evidence.rows] = 0
    if unit_length:
        to_labels /= np.maximum(np.linalg.norm(to_labels, axis=0), 1e-15)
    weighted = to_labels * np.sqrt(spread)
    values, axes = np.linalg.eigh((weighted @ weighted.T).astype(float) / len(kernel))
    leading = np.flatnonzero(values > 1e-9 * values[-1])[-eigenpairs:]
    if not len(leading):
        return spread
    # Dividing each row of A, and its e, by that row's mean changes no step and keeps float32 in range.
    gains = np.square((axes[:, leading] / np.sqrt(values[leading])).T.astype(kernel.dtype) @ weighted)
    *_, (_, design) = design_steps(np.ones(len(leading), kernel.dtype), gains)
    return design
