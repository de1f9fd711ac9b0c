"""The training matrix sorted once, in the form in which FBoost searches it.

A column has two tails: its negative entries (tail 2j) and its positive ones (tail 2j + 1), each ordered from
the outside towards zero. Every threshold cuts off the start of one tail, so zeros are never stored or
visited, and dense and sparse input become the same thing.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from repro.boosting.base import Matrix
from repro.compiled import compiled

_MOST_BINS = 40
_CACHED_BINS = 4096  # Their sums fill 32 kB, which stays in a core's first cache.


class Tails(NamedTuple):
    """Tail t holds the entries `starts[t]:starts[t + 1]`, in the bins `first_bins[t]:first_bins[t + 1]`."""

    starts: np.ndarray
    rows: np.ndarray
    keys: np.ndarray  # Minus the entry's magnitude, so ascending within a tail.
    first_bins: np.ndarray
    bin_starts: np.ndarray


class RowBins(NamedTuple):
    """The bins into which each row falls, as one sparse matrix for each block of neighbouring bins."""

    block_bins: int
    starts: np.ndarray  # Row i of block b holds `bins[starts[b, i]:starts[b, i + 1]]`.
    bins: np.ndarray  # Counted from the block's first.


def sort_tails(matrix: Matrix) -> Tails:
    if sparse.issparse(matrix):
        starts, rows, keys = _split_sparse(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1])
    else:
        starts, rows, keys = _split_dense(matrix)
    for tail in np.flatnonzero(_unsorted(starts, keys)):  # NumPy sorts many times faster than Numba.
        entries = slice(starts[tail], starts[tail + 1])
        _reorder(keys[entries].argsort(), rows[entries], keys[entries])
    return Tails(starts, rows, keys, *_cut_into_bins(starts, keys))


def bins_by_row(tails: Tails, n_rows: int) -> RowBins:
    # Narrow blocks keep the sums in the cache, but a row needs enough entries in each to pay for its loop.
    wanted = 100 * n_rows * len(tails.bin_starts) // max(len(tails.rows), 1)
    block_bins = min(max(wanted, _CACHED_BINS), 2**16)
    return RowBins(block_bins, *_transpose(tails.rows, tails.bin_starts, n_rows, block_bins))


@compiled()
def _split_sparse(
    row_starts: np.ndarray, columns: np.ndarray, values: np.ndarray, n_columns: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts = np.zeros(2 * n_columns + 1, np.int64)
    for entry in range(row_starts[-1]):
        counts[2 * columns[entry] + (values[entry] > 0) + 1] += values[entry] != 0
    starts = np.cumsum(counts)
    free = starts.copy()
    rows, keys = np.empty(starts[-1], np.uint32), np.empty(starts[-1], values.dtype)
    for row in range(len(row_starts) - 1):
        for entry in range(row_starts[row], row_starts[row + 1]):
            if values[entry] != 0:
                tail = 2 * columns[entry] + (values[entry] > 0)
                rows[free[tail]], keys[free[tail]] = row, -abs(values[entry])
                free[tail] += 1
    return starts, rows, keys


@compiled()
def _split_dense(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_rows, n_columns = matrix.shape
    counts = np.zeros(2 * n_columns + 1, np.int64)
    for row in range(n_rows):
        for column in range(n_columns):
            counts[2 * column + 1] += matrix[row, column] < 0
            counts[2 * column + 2] += matrix[row, column] > 0
    starts = np.cumsum(counts)
    free = starts.copy()
    rows, keys = np.empty(starts[-1], np.uint32), np.empty(starts[-1], matrix.dtype)
    for first_row in range(0, n_rows, 64):  # A band of rows at a time keeps reads and writes in the cache.
        for column in range(n_columns):
            for row in range(first_row, min(first_row + 64, n_rows)):
                value = matrix[row, column]
                if value != 0:
                    tail = 2 * column + (value > 0)
                    rows[free[tail]], keys[free[tail]] = row, -abs(value)
                    free[tail] += 1
    return starts, rows, keys


@compiled()
def _unsorted(starts: np.ndarray, keys: np.ndarray) -> np.ndarray:
    found = np.zeros(len(starts) - 1, np.bool_)
    for tail in range(len(found)):
        for entry in range(starts[tail] + 1, starts[tail + 1]):
            if keys[entry] < keys[entry - 1]:
                found[tail] = True
                break
    return found


@compiled()
def _reorder(order: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> None:
    old_rows, old_keys = rows.copy(), keys.copy()
    for place, source in enumerate(order):
        rows[place], keys[place] = old_rows[source], old_keys[source]


@compiled()
def _cut_into_bins(starts: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bins of about equal counts. Equal values share a bin, so each bin ends at a threshold."""
    first_bins = np.zeros(len(starts), np.int64)
    bin_starts = [0]
    for tail in range(len(starts) - 1):
        entry, stop = starts[tail], starts[tail + 1]
        size = max(int(np.sqrt(stop - entry)), (stop - entry) // _MOST_BINS, 16)
        while entry < stop:
            entry = min(entry + size, stop)
            while entry < stop and keys[entry] == keys[entry - 1]:
                entry += 1
            bin_starts.append(entry)
        first_bins[tail + 1] = len(bin_starts) - 1
    return first_bins, np.array(bin_starts)


@compiled()
def _transpose(
    rows: np.ndarray, bin_starts: np.ndarray, n_rows: int, block_bins: int
) -> tuple[np.ndarray, np.ndarray]:
    n_bins = len(bin_starts) - 1
    starts = np.zeros((-(-n_bins // block_bins), n_rows + 1), np.int64)
    bins = np.empty(len(rows), np.uint16)
    for block in range(len(starts)):
        first, last = block * block_bins, min((block + 1) * block_bins, n_bins)
        starts[block, 0] = bin_starts[first]
        for entry in range(bin_starts[first], bin_starts[last]):
            starts[block, rows[entry] + 1] += 1
        for row in range(n_rows):
            starts[block, row + 1] += starts[block, row]
        free = starts[block].copy()
        for bin_ in range(first, last):
            for entry in range(bin_starts[bin_], bin_starts[bin_ + 1]):
                bins[free[rows[entry]]] = bin_ - first
                free[rows[entry]] += 1
    return starts, bins
