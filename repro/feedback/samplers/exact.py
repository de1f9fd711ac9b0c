"""The default sampler: ask what would settle the most doubt, or what is likeliest to be relevant."""

import numpy as np

from repro.compiled import compiled
from repro.feedback.matrix import smallest
from repro.feedback.rankers.exact import exact, posterior, settings_of
from repro.feedback.state import State, sampler

CAREFUL_PICKS = 512  # Weighing picks against each other costs the cube of their number.


@sampler(ranker=exact)
def teach(state: State, count: int) -> list[int]:
    """Among the rows nearest the boundary, those whose labels would remove the most of their variance."""
    settings, process = settings_of(state), posterior(state)
    sureness = np.abs(state.fitted(exact)) / np.sqrt(process.variance + process.noise)
    return _pick(state, sureness, count, settings.doubt_width if count == 1 else settings.grid_doubt_width)


def varied(state: State, count: int) -> list[int]:
    """With nothing to go on: rows that stand for large, different and unexplored parts of the pool."""
    return _pick(state, state.random.random(len(state.pool)), count, np.inf)


def collect(state: State, count: int) -> list[int]:
    """The best-scoring rows of any ranker, but only one of several near-identical ones."""
    return _pick(state, -state.scores, count, None)


def _pick(state: State, cost: np.ndarray, count: int, width: float | None) -> list[int]:
    careful = min(count, CAREFUL_PICKS)
    rows, kernel = _shortlist(state, cost, careful)
    if width is not None:
        process = posterior(state)
        covariance = process.covariance(rows, kernel if process.kernel is state.pool.manifold else None)
        mean, covariance = state.fitted(exact)[rows].astype(float), covariance.astype(float, "C")
        constants = map(float, (width, process.noise, settings_of(state).expected_no))
        picks = _most_informative(mean, covariance, careful, *constants)
        rows = [rows[i] for i in picks]
    return _filled_up(rows[:careful], state, cost, count)


def _filled_up(rows: list[int], state: State, cost: np.ndarray, count: int) -> list[int]:
    if len(rows) >= count:
        return rows
    others = state.available.copy()
    others[rows] = False
    return rows + smallest(cost, count - len(rows), others).tolist()


def _shortlist(state: State, cost: np.ndarray, count: int) -> tuple[list[int], np.ndarray | None]:
    """At least `count` of the cheapest rows, with the kernel among them if that fell out on the way.

    Near-identical rows come in only when no others are left.
    """
    kernel, remaining = state.pool.manifold, state.available.copy()
    distinct: list[int] = []
    while len(rows := smallest(cost, max(settings_of(state).shortlist, count), remaining)):
        among = kernel.between(rows, rows)
        alike, kept = among > kernel.near_identical, np.ones(len(rows), bool)
        for i in np.flatnonzero(alike.argmax(axis=1) < np.arange(len(rows))):
            kept[i] = not (alike[i, :i] & kept[:i]).any()
        if kept.all() and not distinct and len(rows) >= count:
            return rows.tolist(), among
        distinct += rows[kept].tolist()
        if len(distinct) >= count:
            return distinct, None
        remaining[rows] = False
        # A burst can be far longer than the shortlist: drop it all.
        for start in range(0, len(kernel), 2**14):
            part = slice(start, start + 2**14)
            remaining[part] &= kernel.to_rows(rows[kept].tolist(), part).max(axis=0) <= kernel.near_identical
    return _filled_up(distinct, state, cost, count), None


@compiled(fastmath={"reassoc"})
def _most_informative(
    mean: np.ndarray, covariance: np.ndarray, count: int, width: float, noise: float, expected_no: float
) -> np.ndarray:
    """Pick j with the greatest w_j sum_i w_i cov(i, j)^2 / (v_j + noise), where w weighs a row's doubt.

    A label's effect on the covariance does not depend on the answer, so a grid applies it between picks.
    The mean moves part of the way towards "no", which sends the next pick elsewhere.
    """
    picks, gains = np.empty(count, np.intp), np.empty(len(mean))
    for number in range(count):
        spread = np.diag(covariance) + noise
        doubt = np.maximum(np.exp(mean * mean / spread * (-0.5 / width**2)), 1e-12)
        for j in range(len(mean)):
            removed = 0.0
            for i in range(len(mean)):
                removed += doubt[i] * covariance[j, i] ** 2
            gains[j] = doubt[j] * removed / spread[j]
        gains[picks[:number]] = -1
        picks[number] = best = gains.argmax()
        column = covariance[best].copy()
        mean += expected_no * (-1 - mean[best]) * column / spread[best]
        for j in range(len(mean)):
            share = column[j] / spread[best]
            for i in range(len(mean)):
                covariance[j, i] -= share * column[i]
    return picks
