"""The default sampler: ask what would settle the most doubt, or what is likeliest to be relevant."""

from itertools import compress

import numpy as np
from numba import njit

from repro.feedback.matrix import smallest
from repro.feedback.rankers.exact import NOISE, posterior
from repro.feedback.state import State

SHORTLIST = 96
DOUBT_WIDTH = 0.5  # in posterior deviations from the boundary
GRID_DOUBT_WIDTH = 0.8  # The boundary will have moved by the end of a grid.
EXPECTED_NO = 0.7


def teach(state: State, count: int) -> list[int]:
    """Among the rows nearest the boundary, those whose labels would remove the most of their variance."""
    process = posterior(state)
    sureness = np.abs(process.mean) / np.sqrt(process.variance + np.float32(NOISE))
    rows = _shortlist(state, sureness, count)
    return _most_telling(state, rows, count, DOUBT_WIDTH if count == 1 else GRID_DOUBT_WIDTH)


def varied(state: State, count: int) -> list[int]:
    """With nothing to go on: rows that stand for large, different and unexplored parts of the pool."""
    rows = _shortlist(state, state.random.random(len(state.pool)), count)
    return _most_telling(state, rows, count, np.inf)


def collect(state: State, count: int) -> list[int]:
    """The best-scoring rows of any ranker, but only one of several near-identical ones."""
    return _shortlist(state, -state.scores, count)[:count]


def _shortlist(state: State, cost: np.ndarray, count: int) -> list[int]:
    """At least `count` of the cheapest rows. Near-identical ones come in only when no others are left."""
    kernel, remaining = state.pool.blend, state.available.copy()
    distinct: list[int] = []
    while rows := smallest(cost, max(SHORTLIST, count), remaining).tolist():
        new = list(compress(rows, _first_of_each_kind(kernel.between(rows, rows) > kernel.near_identical)))
        distinct += new
        if len(distinct) >= count:
            return distinct
        remaining[rows] = False
        for row in new:  # A burst can be far longer than the shortlist: drop all of it at once.
            column = np.empty((1, len(kernel)), kernel.dtype)
            kernel.fill(column, [row], np.arange(len(kernel)))
            remaining &= column[0] <= kernel.near_identical
    repeats = state.available.copy()
    repeats[distinct] = False
    return distinct + smallest(cost, count - len(distinct), repeats).tolist()


def _most_telling(state: State, rows: list[int], count: int, width: float) -> list[int]:
    process = posterior(state)
    mean, covariance = process.mean[rows], process.covariance(rows).astype(np.float32, copy=False)
    return [rows[i] for i in _greedy_picks(mean, covariance, count, width, NOISE)]


@njit(cache=True)
def _first_of_each_kind(alike: np.ndarray) -> np.ndarray:
    """Which rows resemble no earlier row that was kept."""
    kept = np.ones(len(alike), np.bool_)
    for i in range(len(alike)):
        for j in range(i):
            if alike[i, j] and kept[j]:
                kept[i] = False
    return kept


@njit(cache=True, fastmath={"reassoc", "contract"})
def _greedy_picks(
    mean: np.ndarray, covariance: np.ndarray, count: int, width: float, noise: float
) -> list[int]:
    """Pick j with the greatest w_j sum_i w_i cov(i, j)^2 / (v_j + noise), where w weighs a row's doubt.

    A label's effect on the covariance does not depend on the answer, so a grid applies it between picks.
    The mean moves part of the way towards "no", which sends the next pick elsewhere.
    """
    size, picks = len(mean), [0][:0]
    doubt = np.empty(size, np.float32)
    for _ in range(count):
        for i in range(size):
            doubt[i] = max(np.exp(-(mean[i] ** 2) / (covariance[i, i] + noise) / (2 * width**2)), 1e-12)
        best, best_gain = 0, -1.0
        for j in range(size):
            removed = np.float32(0)
            for i in range(size):
                removed += doubt[i] * covariance[j, i] ** 2
            gain = removed / (covariance[j, j] + noise) * doubt[j]
            if gain > best_gain and j not in picks:
                best, best_gain = j, gain
        picks.append(best)
        column, shortfall = covariance[best].copy(), -1 - mean[best]
        for j in range(size):
            share = np.float32(column[j] / (column[best] + noise))
            mean[j] += EXPECTED_NO * share * shortfall
            for i in range(size):
                covariance[j, i] -= share * column[i]
    return picks
