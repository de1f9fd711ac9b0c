"""SVM active learning (Tong and Chang), plain and with Brinker's diversity."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from repro.feedback.matrix import smallest
from repro.feedback.rankers.svm import svm
from repro.feedback.state import State, sampler


@sampler(ranker=svm)
def svm_al(state: State, count: int) -> list[int]:
    """The smallest |f|."""
    return smallest(np.abs(state.at_last_refit.fitted(svm)), count, state.available).tolist()


@sampler(ranker=svm)
def svm_al_div(
    state: State, count: int, diversity: Annotated[float, Interval(ge=0, le=1)] = 0.5
) -> list[int]:
    """Greedily minimise (1 - diversity) |f| + diversity x the greatest kernel to the batch so far."""
    kernel, refit = state.pool.rbf, state.at_last_refit
    margins = np.abs(refit.fitted(svm))
    overlap = np.zeros(len(kernel), kernel.dtype)
    for item in state.evidence.items[len(refit.evidence) :]:
        np.maximum(overlap, kernel.column(item), out=overlap)
    available, picks = state.available.copy(), []
    for _ in range(count):
        (row,) = smallest((1 - diversity) * margins + diversity * overlap, 1, available).tolist()
        picks.append(row)
        available[row] = False
        np.maximum(overlap, kernel.column(row), out=overlap)
    return picks
