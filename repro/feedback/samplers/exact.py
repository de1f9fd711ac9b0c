"""The default sampler: ask what would settle the most doubt, or what is likeliest to be relevant."""

import numpy as np
from numba import njit

from repro.feedback.matrix import smallest
from repro.feedback.rankers.exact import NOISE, posterior
from repro.feedback.state import State

SHORTLIST = 96
DOUBT_WIDTH = 0.5  # in posterior deviations from the boundary
EXPECTED_NO = 0.3


def teach(state: State, count: int) -> list[int]:
    """Among the rows nearest the boundary, those whose labels would remove the most of their variance."""
    process = posterior(state)
    sureness = np.abs(process.mean) / np.sqrt(process.variance + np.float32(NOISE))
    rows = _shortlist(state, sureness, count)
    return _most_telling(state, rows, count, DOUBT_WIDTH)


def varied(state: State, count: int) -> list[int]:
    """With nothing to go on: rows that stand for large, different and unexplored parts of the pool."""
    rows = _shortlist(state, state.random.random(len(state.pool)), count)
    return _most_telling(state, rows, count, np.inf)


def collect(state: State, count: int) -> list[int]:
    """The best-scoring rows of any ranker, but only one of several near-identical ones."""
    return _shortlist(state, -state.scores, count, count)[:count]


def _shortlist(state: State, cost: np.ndarray, count: int, length: int = SHORTLIST) -> list[int]:
    """At least `count` of the cheapest rows. Near-identical ones come in only when no others are left."""
    kernel, remaining = state.pool.blend, state.available.copy()
    distinct: list[int] = []
    repeats: list[int] = []
    while len(distinct) < count and len(rows := smallest(cost, max(length, count), remaining).tolist()):
        alike = kernel.between(rows, distinct + rows) > kernel.near_identical
        for row, is_new in zip(rows, _first_of_each_kind(alike), strict=True):
            (distinct if is_new else repeats).append(row)
        remaining[rows] = False
        if len(repeats) >= 8 * SHORTLIST:  # So many look alike that the likeness means nothing.
            break
        length = SHORTLIST
    return distinct + repeats[: max(0, count - len(distinct))]


def _most_telling(state: State, rows: list[int], count: int, width: float) -> list[int]:
    process = posterior(state)
    mean, covariance = process.mean[rows], process.covariance(rows).astype(np.float32, copy=False)
    return [rows[i] for i in _greedy_picks(mean, covariance, count, width)]


@njit(cache=True)
def _first_of_each_kind(alike: np.ndarray) -> np.ndarray:
    """Which rows resemble no kept row. `alike` has columns for those kept before, then for the rows."""
    before = alike.shape[1] - len(alike)
    kept = np.ones(alike.shape[1], np.bool_)
    for i in range(len(alike)):
        for j in range(before + i):
            if alike[i, j] and kept[j]:
                kept[before + i] = False
    return kept[before:]


@njit(cache=True, fastmath={"reassoc", "contract"})
def _greedy_picks(mean: np.ndarray, covariance: np.ndarray, count: int, width: float) -> list[int]:
    """Pick j with the greatest w_j sum_i w_i cov(i, j)^2 / (v_j + noise), where w weighs a row's doubt.

    A label's effect on the covariance does not depend on the answer, so a grid applies it between picks.
    The mean moves part of the way towards "no", which sends the next pick elsewhere.
    """
    size, picks = len(mean), [0][:0]
    doubt = np.empty(size, np.float32)
    for _ in range(count):
        for i in range(size):
            doubt[i] = max(np.exp(-(mean[i] ** 2) / (covariance[i, i] + NOISE) / (2 * width**2)), 1e-12)
        best, best_gain = 0, -1.0
        for j in range(size):
            removed = np.float32(0)
            for i in range(size):
                removed += doubt[i] * covariance[j, i] ** 2
            gain = removed / (covariance[j, j] + NOISE) * doubt[j]
            if gain > best_gain and j not in picks:
                best, best_gain = j, gain
        picks.append(best)
        column, shortfall = covariance[best].copy(), -1 - mean[best]
        for j in range(size):
            share = np.float32(column[j] / (column[best] + NOISE))
            mean[j] += EXPECTED_NO * share * shortfall
            for i in range(size):
                covariance[j, i] -= share * column[i]
    return picks
