"""The default sampler: ask what would settle the most doubt, or what is likeliest to be relevant."""

import numpy as np

from repro.feedback.matrix import smallest
from repro.feedback.rankers.exact import NOISE, exact, posterior
from repro.feedback.state import State, sampler

SHORTLIST = 96
DOUBT_WIDTH = 0.5  # in posterior deviations from the boundary
GRID_DOUBT_WIDTH = 0.8  # The boundary will have moved by the end of a grid.
EXPECTED_NO = 0.7
CAREFUL_PICKS = 512  # Weighing picks against each other costs the cube of their number.


@sampler(ranker=exact)
def teach(state: State, count: int) -> list[int]:
    """Among the rows nearest the boundary, those whose labels would remove the most of their variance."""
    return _pick(state, posterior(state).sureness(), count, DOUBT_WIDTH if count == 1 else GRID_DOUBT_WIDTH)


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
        picks = _most_informative(process.mean[rows], process.covariance(rows, kernel), careful, width)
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
    while len(rows := smallest(cost, max(SHORTLIST, count), remaining)):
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
        for start in range(
            0, len(kernel), 2**14
        ):  # A burst can be far longer than the shortlist: drop it all.
            part = slice(start, start + 2**14)
            remaining[part] &= kernel.to_rows(rows[kept].tolist(), part).max(axis=0) <= kernel.near_identical
    return _filled_up(distinct, state, cost, count), None


def _most_informative(mean: np.ndarray, covariance: np.ndarray, count: int, width: float) -> list[int]:
    """Pick j with the greatest w_j sum_i w_i cov(i, j)^2 / (v_j + noise), where w weighs a row's doubt.

    A label's effect on the covariance does not depend on the answer, so a grid applies it between picks.
    The mean moves part of the way towards "no", which sends the next pick elsewhere.
    """
    picks: list[int] = []
    while True:
        spread = covariance.diagonal() + NOISE
        doubt = np.maximum(np.exp(mean * mean / spread * (-0.5 / width**2)), 1e-12)
        gains = (covariance * covariance) @ doubt / spread * doubt
        gains[picks] = -1
        picks.append(best := int(gains.argmax()))
        if len(picks) == count:
            return picks
        shares = covariance[best] / spread[best]
        mean = mean + EXPECTED_NO * (-1 - mean[best]) * shares
        covariance = covariance - shares[:, None] * covariance[best]
