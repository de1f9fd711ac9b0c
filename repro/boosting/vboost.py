"""Vector-based boosting (Howe, section 2.2)."""

from collections.abc import Callable

import numpy as np
from numba import njit, uint64
from scipy import sparse

from repro.boosting.adaboost import TIE, AdaBoost, Rule, WeakLearner, midpoint
from repro.boosting.base import Matrix
from repro.boosting.ledger import ClassLedger

_SAME_COSINE = 1e-12  # No threshold goes between cosines that differ only by rounding.
_AXES_AT_ONCE = 16
_VECTORISED = {"reassoc", "contract"}


class VBoost(AdaBoost):
    """AdaBoost over hypercones: each round thresholds the cosine to one axis, given by `cone_axis`.

    Rows count by direction only, and an empty row has cosine 0 to every axis. `directions_` holds each
    round's axis. See `AdaBoost` for the parameters.
    """

    def _weak_learner(self, rows: Matrix, positive: np.ndarray) -> WeakLearner:
        return ConeSearch(rows, positive)

    def _project(self, rows: Matrix, directions: np.ndarray) -> np.ndarray:
        if sparse.issparse(rows):
            products = _project_sparse(directions, rows.indptr, rows.indices, rows.data)
        else:
            products = rows @ directions.T
        return products * inverse_lengths(rows)[:, None]


@njit(cache=True, nogil=True, fastmath=_VECTORISED)
def cone_axis(positive_sum: np.ndarray, negative_sum: np.ndarray) -> np.ndarray:
    """Howe's Eq. 1: the normal of the plane that bisects the angle between the weighted class sums.

    The printed equation subtracts a scalar from a vector. The text's normal is the difference of the two
    sums' unit vectors. It is returned at unit length, or as zeros where the sums point the same way.
    """
    to_positive, to_negative = _to_unit(positive_sum, 0.0), _to_unit(negative_sum, 0.0)
    axis = np.empty(len(positive_sum))
    for column in range(len(axis)):
        axis[column] = to_positive * positive_sum[column] - to_negative * negative_sum[column]
    to_axis = _to_unit(axis, 1e-9)
    for column in range(len(axis)):
        axis[column] *= to_axis
    return axis


@njit(cache=True, nogil=True, fastmath=_VECTORISED)
def _to_unit(vector: np.ndarray, least_length: float) -> float:
    squares = 0.0
    for column in range(len(vector)):
        squares += vector[column] * vector[column]
    return 1 / np.sqrt(squares) if np.sqrt(squares) > least_length else 0.0


def inverse_lengths(rows: Matrix) -> np.ndarray:
    """1 / the length of each row, in double precision; 0 for an empty row."""
    if sparse.issparse(rows):
        squares = sparse.csr_array((np.square(rows.data, dtype=float), rows.indices, rows.indptr), rows.shape)
        lengths = np.sqrt(squares.sum(axis=1))
    else:
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=float))
    return np.divide(1, lengths, out=np.zeros(len(lengths)), where=lengths > 0)


class ConeSearch:
    """VBoost's weak learner. The constant vote counts as a cone, with a threshold of minus infinity."""

    _add: Callable[..., None]
    _multiply: Callable[..., np.ndarray]

    def __init__(self, rows: Matrix, positive: np.ndarray):
        self._positive = positive
        self._inverse_lengths = inverse_lengths(rows)
        self._ledgers = ClassLedger(~positive), ClassLedger(positive)
        self._sums = np.zeros((2, rows.shape[1]))
        if sparse.issparse(rows):
            columns = rows.indices.astype(np.uint16 if rows.shape[1] <= 2**16 else np.uint32)
            self._matrix: tuple[np.ndarray, ...] = (rows.indptr.astype(np.uint64), columns, rows.data)
            self._add, self._multiply = _add_sparse_rows, _multiply_sparse
        else:
            self._matrix = (rows,)
            self._add, self._multiply = _add_dense_rows, _multiply_dense

    def best_rule(self, weights: np.ndarray) -> tuple[Rule, np.ndarray]:
        for ledger, sums in zip(self._ledgers, self._sums, strict=True):
            rows, amounts = ledger.changes(weights, sums)
            self._add(sums, rows, amounts * self._inverse_lengths[rows], *self._matrix)
        axis = cone_axis(self._sums[1], self._sums[0])
        cosines = self._multiply(axis, *self._matrix) * self._inverse_lengths
        rows, bins, leads = _promising_rows(cosines, cosines.min(), cosines.max(), weights, self._positive)
        rows = rows[cosines[rows].argsort()]
        low, high, sign = _best_gap(rows, bins, leads, cosines, weights, self._positive)
        threshold = midpoint(low, high)
        return Rule(axis, threshold, sign), cosines > threshold


@njit(cache=True, nogil=True)
def _promising_rows(
    cosines: np.ndarray, least: float, most: float, weights: np.ndarray, positive: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows next to which the best threshold may lie; each row's bin; and C - S / 2 before each bin.

    Sorting every row would cost as much as the product with the matrix, so bins give bounds as in `stumps`.
    """
    n_bins = len(cosines) // 8 + 1
    to_bin = n_bins / (most - least + 1e-9)
    bins, sums = np.empty(len(cosines), np.uint32), np.zeros((n_bins, 2))
    for row in range(len(cosines)):
        bins[row] = (cosines[row] - least) * to_bin
        sums[bins[row], uint64(positive[row])] += weights[row]
    leads = np.zeros(n_bins + 1)
    for bin_ in range(n_bins):
        leads[bin_ + 1] = leads[bin_] + sums[bin_, 1] - sums[bin_, 0]
    half, reached, bounds = leads[-1] / 2, 0.0, np.empty(n_bins)
    for bin_ in range(n_bins):
        leads[bin_] -= half
        reached = max(reached, abs(leads[bin_]))
        bounds[bin_] = max(leads[bin_] + sums[bin_, 1], sums[bin_, 0] - leads[bin_])
    rows, count = np.empty(len(cosines), np.int64), 0
    for row in range(len(cosines)):
        rows[count] = row
        count += bounds[bins[row]] >= reached - TIE
    return rows[:count], bins, leads


@njit(cache=True, nogil=True)
def _best_gap(
    rows: np.ndarray,
    bins: np.ndarray,
    leads: np.ndarray,
    cosines: np.ndarray,
    weights: np.ndarray,
    positive: np.ndarray,
) -> tuple[float, float, int]:
    """The cosines on either side of the threshold of least weighted error, and the vote above it."""
    low, best_lead, lead = -np.inf, leads[0], 0.0
    for place, row in enumerate(rows):
        if place == 0 or bins[row] != bins[rows[place - 1]]:
            lead = leads[bins[row]]
        lead += weights[row] if positive[row] else -weights[row]
        is_gap = place + 1 == len(rows) or cosines[rows[place + 1]] - cosines[row] > _SAME_COSINE
        if is_gap and abs(lead) > abs(best_lead) + TIE:
            low, best_lead = cosines[row], lead
    high = np.inf
    for cosine in cosines:
        high = min(high, cosine if cosine > low else np.inf)
    return low, high, -1 if best_lead > 0 else 1


@njit(cache=True, nogil=True, fastmath=_VECTORISED)
def _multiply_dense(axis: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    products = np.empty(len(matrix))
    for row in range(len(matrix)):
        total = 0.0
        for column in range(len(axis)):
            total += matrix[row, column] * axis[column]
        products[row] = total
    return products


@njit(cache=True, nogil=True, fastmath=_VECTORISED)
def _multiply_sparse(
    axis: np.ndarray, starts: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> np.ndarray:
    products = np.empty(len(starts) - 1)
    for row in range(len(products)):
        total = 0.0
        for entry in range(starts[row], starts[row + 1]):
            total += values[entry] * axis[columns[entry]]
        products[row] = total
    return products


@njit(cache=True, nogil=True, fastmath=_VECTORISED)
def _add_dense_rows(sums: np.ndarray, rows: np.ndarray, amounts: np.ndarray, matrix: np.ndarray) -> None:
    for place in range(len(rows)):
        values, amount = matrix[rows[place]], amounts[place]
        for column in range(len(sums)):
            sums[column] += amount * values[column]


@njit(cache=True, nogil=True, fastmath=_VECTORISED)
def _add_sparse_rows(
    sums: np.ndarray,
    rows: np.ndarray,
    amounts: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    for place in range(len(rows)):
        row, amount = rows[place], amounts[place]
        for entry in range(starts[row], starts[row + 1]):
            sums[columns[entry]] += amount * values[entry]


@njit(cache=True, nogil=True, fastmath=_VECTORISED)
def _project_sparse(
    axes: np.ndarray, starts: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """A few axes at a time, which stay in the cache. SciPy would first copy all of them."""
    products = np.empty((len(starts) - 1, len(axes)))
    block, totals = np.zeros((axes.shape[1], _AXES_AT_ONCE)), np.empty(_AXES_AT_ONCE)
    for first in range(0, len(axes), _AXES_AT_ONCE):
        count = min(_AXES_AT_ONCE, len(axes) - first)
        for column in range(len(block)):
            for axis in range(count):
                block[column, axis] = axes[first + axis, column]
        for row in range(len(products)):
            totals[:] = 0
            for entry in range(uint64(starts[row]), uint64(starts[row + 1])):
                value, column_ = values[entry], uint64(columns[entry])
                for axis in range(_AXES_AT_ONCE):
                    totals[axis] += value * block[column_, axis]
            for axis in range(count):
                products[row, first + axis] = totals[axis]
    return products
