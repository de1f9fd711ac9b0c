"""The decision stump of least weighted error, found exactly by branch and bound.

Give positives a positive weight and negatives a negative one, and let S be the total. A threshold that cuts
off rows of signed weight C has the edge |2C - S| and, under the better sign, the error (1 - edge) / 2. Class
sums over coarse bins give the edge at each bin's end, and a bound on the edges inside it. Only the few bins
whose bound reaches the best edge are then searched row by row.
"""

import numpy as np
from numba import njit, uint64

from repro.boosting.adaboost import TIE, Rule, midpoint
from repro.boosting.base import Matrix
from repro.boosting.ledger import ClassLedger
from repro.boosting.prefetch import prefetch
from repro.boosting.tails import Tails, bins_by_row, sort_tails


class StumpSearch:
    """FBoost's weak learner. The constant vote counts as a stump, with a threshold of minus infinity."""

    def __init__(self, rows: Matrix, positive: np.ndarray):
        self._signs = np.where(positive, 1.0, -1.0)
        self._tails = sort_tails(rows)
        self._row_bins = bins_by_row(self._tails, len(positive))
        self._ledgers = ClassLedger(~positive), ClassLedger(positive)
        self._sums = np.zeros((2, len(self._tails.bin_starts) - 1))
        self._used_tails = np.flatnonzero(np.diff(self._tails.starts))

    def best_rule(self, weights: np.ndarray) -> tuple[Rule, np.ndarray]:
        for ledger, sums in zip(self._ledgers, self._sums, strict=True):
            rows, amounts = ledger.changes(weights, sums)
            _add_to_bins(sums, rows, amounts, *self._row_bins)
        negatives, positives = self._ledgers
        total = positives.total - negatives.total
        scales = negatives.scale, positives.scale
        tail, stop, lead = _best_cut(
            self._used_tails, self._sums, scales, total, weights, self._signs, *self._tails
        )
        if tail < 0:
            return Rule(0, -np.inf, 1 if total > 0 else -1), np.ones(len(weights), bool)

        column, is_upper = divmod(tail, 2)
        outer, inner = self._tails.keys[stop - 1], _next_key(self._tails, tail, stop, len(weights))
        threshold = midpoint(-inner, -outer) if is_upper else midpoint(outer, inner)
        above = np.full(len(weights), not is_upper)
        above[self._tails.rows[self._tails.starts[tail] : stop]] = is_upper
        return Rule(column, threshold, 1 if (lead > 0) == is_upper else -1), above


def _next_key(tails: Tails, tail: int, stop: int, n_rows: int) -> float:
    """The column's first value past the cut, on the scale of this tail's keys."""
    if stop < tails.starts[tail + 1]:
        return tails.keys[stop]
    has_zeros = tails.starts[(tail | 1) + 1] - tails.starts[tail & ~1] < n_rows
    return 0.0 if has_zeros else -tails.keys[tails.starts[(tail ^ 1) + 1] - 1]


@njit(cache=True, nogil=True)
def _add_to_bins(
    sums: np.ndarray,
    rows: np.ndarray,
    amounts: np.ndarray,
    block_bins: int,
    starts: np.ndarray,
    bins: np.ndarray,
) -> None:
    for block in range(len(starts)):
        block_sums, block_starts = sums[block * block_bins :], starts[block]
        for place in range(len(rows)):
            # The gaps between rows defeat the processor's own prefetching, once `bins` outgrows the cache.
            coming = rows[min(place + 8, len(rows) - 1)]
            for entry in range(block_starts[coming], block_starts[coming + 1] + 31, 32):
                prefetch(bins, entry)
            row, amount = rows[place], amounts[place]
            # Unsigned indexes spare Numba the test for negative ones, in the hottest loop of all.
            for entry in range(uint64(block_starts[row]), uint64(block_starts[row + 1])):
                block_sums[bins[entry]] += amount


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})
def _best_cut(
    used_tails: np.ndarray,
    sums: np.ndarray,
    scales: tuple[float, float],
    total: float,
    weights: np.ndarray,
    signs: np.ndarray,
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
    to_beat = max(abs(total) / 2 + TIE, reached - TIE)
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
                        best, to_beat = (tail, entry, inside), abs(inside) + TIE
                if abs(lead + up - down) > to_beat:
                    best, to_beat = (tail, stop, lead + up - down), abs(lead + up - down) + TIE
            lead += up - down
    return best
