"""The decision stump of least weighted error, found exactly by branch and bound.

Give positives a positive weight and negatives a negative one, and let S be the total. A threshold that cuts
off rows of signed weight C has the edge |2C - S| and, under the better sign, the error (1 - edge) / 2. Class
sums over coarse bins give the edge at each bin's end, and a bound on the edges inside it. Only the few bins
whose bound reaches the best edge are then searched row by row.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numba import uint64

from repro.boosting._running_sums import ClassWeights
from repro.boosting._sorted_columns import Tails, bins_by_row, sort_tails
from repro.boosting.adaboost import TIE, Rule, midpoint
from repro.boosting.base import Matrix
from repro.compiled import compiled
from repro.parallel import thread_count

ENTRIES_PER_THREAD = 2**20  # With fewer, handing a round to a thread takes longer than doing it.
_ROWS_AHEAD = 64


class StumpSearch:
    """FBoost's weak learner. Each thread searches its own share of the columns."""

    def __init__(self, rows: Matrix, positive: np.ndarray):
        wanted = min(rows.size // ENTRIES_PER_THREAD, rows.shape[1])
        count = min(wanted, thread_count()) if wanted > 1 else 1
        self._threads = ThreadPoolExecutor(count)
        self._map = self._threads.map if count > 1 else map
        spans = pairwise(np.linspace(0, rows.shape[1], count + 1).astype(int).tolist())
        self._shares = list(self._map(lambda span: _Columns(rows, span[0], span[1], positive), spans))
        self._classes = ClassWeights(~positive), ClassWeights(positive)

    def __call__(self, weights: np.ndarray) -> tuple[Rule, np.ndarray]:
        changes = [members.changes(weights) for members in self._classes]
        negatives, positives = self._classes
        total, scales = positives.total - negatives.total, (negatives.scale, positives.scale)
        cuts = list(self._map(lambda share: share.best_cut(changes, scales, total, weights), self._shares))
        best = 0
        for number, (tail, _, lead) in enumerate(cuts):
            if tail >= 0 and abs(lead) > abs(cuts[best][2]) + TIE:
                best = number
        if cuts[best][0] < 0:  # The constant vote, as a stump with a threshold of minus infinity.
            return Rule(0, -np.inf, 1 if total > 0 else -1), np.ones(len(weights), bool)
        return self._shares[best].rule(*cuts[best])


class _Columns:
    def __init__(self, rows: Matrix, first: int, stop: int, positive: np.ndarray):
        self._first, self._signs = first, np.where(positive, 1.0, -1.0)
        self._tails = sort_tails(rows if stop - first == rows.shape[1] else rows[:, first:stop])
        self._row_bins = bins_by_row(self._tails, len(positive))
        self._sums = np.zeros((2, len(self._tails.bin_starts) - 1))
        self._used_tails = np.flatnonzero(np.diff(self._tails.starts))

    def best_cut(
        self, changes: list, scales: tuple[float, float], total: float, weights: np.ndarray
    ) -> tuple[int, int, float]:
        for (afresh, rows, amounts), sums in zip(changes, self._sums, strict=True):
            if afresh:
                sums[:] = 0
            _add_to_bins(sums, rows, amounts, *self._row_bins)
        return _best_cut(self._used_tails, self._sums, scales, total, weights, self._signs, TIE, *self._tails)

    def rule(self, tail: int, stop: int, lead: float) -> tuple[Rule, np.ndarray]:
        column, is_upper = divmod(tail, 2)
        outer, inner = self._tails.keys[stop - 1], _next_key(self._tails, tail, stop, len(self._signs))
        threshold = midpoint(-inner, -outer) if is_upper else midpoint(outer, inner)
        above = np.full(len(self._signs), not is_upper)
        above[self._tails.rows[self._tails.starts[tail] : stop]] = is_upper
        return Rule(self._first + column, threshold, 1 if (lead > 0) == is_upper else -1), above


def _next_key(tails: Tails, tail: int, stop: int, n_rows: int) -> float:
    """The column's first value past the cut, on the scale of this tail's keys."""
    if stop < tails.starts[tail + 1]:
        return tails.keys[stop]
    has_zeros = tails.starts[(tail | 1) + 1] - tails.starts[tail & ~1] < n_rows
    return 0.0 if has_zeros else -tails.keys[tails.starts[(tail ^ 1) + 1] - 1]


@compiled()
def _add_to_bins(
    sums: np.ndarray,
    rows: np.ndarray,
    amounts: np.ndarray,
    block_bins: int,
    starts: np.ndarray,
    bins: np.ndarray,
) -> int:
    touched = 0
    for block in range(len(starts)):
        block_sums, block_starts = sums[block * block_bins :], starts[block]
        for first in range(0, len(rows), _ROWS_AHEAD):
            # Gaps between the rows defeat prefetching. Touching some at once overlaps the waits.
            for row in rows[first : first + _ROWS_AHEAD]:
                for entry in range(uint64(block_starts[row]), uint64(block_starts[row + 1]), uint64(32)):
                    touched += bins[entry]
            for place in range(first, min(first + _ROWS_AHEAD, len(rows))):
                row, amount = rows[place], amounts[place]
                # Unsigned indexes spare Numba the test for negative ones, in the hottest loop of all.
                for entry in range(uint64(block_starts[row]), uint64(block_starts[row + 1])):
                    block_sums[bins[entry]] += amount
    return touched


@compiled(fastmath={"nnan", "nsz"})
def _best_cut(
    used_tails: np.ndarray,
    sums: np.ndarray,
    scales: tuple[float, float],
    total: float,
    weights: np.ndarray,
    signs: np.ndarray,
    tie: float,
    starts: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
    first_bins: np.ndarray,
    bin_starts: np.ndarray,
) -> tuple[int, int, float]:
    """The best cut's tail (-1 for the constant vote), the entry before which it lies, and its C - S / 2."""
    negatives, positives = sums[0], sums[1]
    bounds = np.empty(len(used_tails))
    reached = 0.0
    for place, tail in enumerate(used_tails):
        lead, bound, best_end = -total / 2, 0.0, 0.0
        for bin_ in range(uint64(first_bins[tail]), uint64(first_bins[tail + 1])):
            down, up = scales[0] * negatives[bin_], scales[1] * positives[bin_]
            bound = max(bound, max(lead + up, down - lead))
            lead += up - down
            best_end = max(best_end, abs(lead))
        bounds[place] = bound
        reached = max(reached, best_end)

    best = (-1, 0, 0.0)
    to_beat = max(abs(total) / 2 + tie, reached - tie)
    for place, tail in enumerate(used_tails):
        if bounds[place] <= to_beat:
            continue
        lead = -total / 2
        for bin_ in range(first_bins[tail], first_bins[tail + 1]):
            down, up = scales[0] * negatives[bin_], scales[1] * positives[bin_]
            if max(lead + up, down - lead) > to_beat:
                inside, stop = lead, bin_starts[bin_ + 1]
                # A bin of one value, such as a whole column of Stairs, has no threshold inside.
                first = stop if keys[bin_starts[bin_]] == keys[stop - 1] else bin_starts[bin_] + 1
                for entry in range(first, stop):
                    inside += weights[rows[entry - 1]] * signs[rows[entry - 1]]
                    if abs(inside) > to_beat and keys[entry] != keys[entry - 1]:
                        best, to_beat = (tail, entry, inside), abs(inside) + tie
                if abs(lead + up - down) > to_beat:
                    best, to_beat = (tail, stop, lead + up - down), abs(lead + up - down) + tie
            lead += up - down
    return best
