"""Baselines that work with any ranker."""

import numpy as np

from repro.feedback.matrix import smallest
from repro.feedback.rankers.linear import logistic
from repro.feedback.state import State, sampler


def random(state: State, count: int) -> list[int]:
    """Any rows."""
    return state.random.choice(np.flatnonzero(state.available), count, replace=False).tolist()


def top(state: State, count: int) -> list[int]:
    """The best-scoring rows."""
    return smallest(-state.scores, count, state.available).tolist()


@sampler(ranker=logistic)
def margin(state: State, count: int) -> list[int]:
    """The rows nearest to the ranker's boundary."""
    return smallest(np.abs(state.scores), count, state.available).tolist()
