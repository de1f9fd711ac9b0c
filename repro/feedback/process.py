"""Gaussian-process regression on labels of +1 and -1, updated exactly, one label at a time."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numba import njit
from scipy.linalg import solve_triangular

from repro.feedback.evidence import Evidence, Item
from repro.feedback.threads import BLOCK, over_rows

KEPT_CELLS = 2**27
TILE = 16  # labels whose blocks fit the first cache together


class Kernel(Protocol):
    """A covariance that is 1 between a point and itself."""

    @property
    def dtype(self) -> np.dtype: ...

    def __len__(self) -> int: ...

    def between(self, some: Sequence[Item], others: Sequence[Item]) -> np.ndarray: ...

    def fill(self, columns: np.ndarray, items: Sequence[Item], rows: np.ndarray) -> None:
        """Write the kernel from each item to the given rows."""


class Process:
    """The posterior `mean` and `variance` at every row. Niu's Eq. 2 approximates this update.

    Label j, with u = cov(., j) / sqrt(v_j + noise) and surprise s = (y_j - m_j) / sqrt(v_j + noise), gives
    m += s u and v -= u^2. Each u is kept, so a label costs one kernel column and an undo costs none.

    Settling: when the kept columns would pass `KEPT_CELLS` numbers, the half of the rows that is surest of
    its side keeps its values and leaves the update. `rows` lists those that remain, and they stay exact.
    """

    def __init__(
        self, kernel: Kernel, noise: float, prior_mean: float, prior_shift: np.ndarray | None = None
    ):
        self.kernel, self.noise = kernel, noise
        self._prior_mean = prior_mean
        self._prior = np.full(len(kernel), prior_mean, kernel.dtype)
        if prior_shift is not None:
            self._prior += prior_shift
        self._factor = np.zeros((0, 0))  # Cholesky factor of the labels' covariance
        self._surprises = np.zeros(0)
        self._store = np.empty(0, kernel.dtype)
        self._restart()

    @property
    def surprises(self) -> np.ndarray:
        """Each label's standardised error before it was seen. Their squares sum to y'(K + noise I)^-1 y."""
        return self._surprises[: len(self._evidence)]

    def given(self, evidence: Evidence) -> "Process":
        """Move to the posterior for `evidence`, reusing the labels that it shares with the present one."""
        kept = evidence.shared_with(self._evidence)
        if kept < len(self._evidence):
            self._rewind(kept)
        try:
            while (done := len(self._evidence)) < len(evidence):
                if done >= KEPT_CELLS // len(self.rows):
                    self._settle()
                self._extend(evidence[: KEPT_CELLS // len(self.rows)])
        except KeyboardInterrupt:  # In a notebook the search lives on, and must not keep half an update.
            self._store = np.empty(0, self._store.dtype)
            self._restart()
            raise
        return self

    def covariance(self, rows: Sequence[int]) -> np.ndarray:
        """The posterior covariance among a few rows."""
        places = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        if np.array_equal(self.rows[places], rows):
            explained = self._columns(len(self._evidence)).take(places, axis=1)
        else:
            count = len(self._evidence)
            to_labels = self.kernel.between(self._evidence.items, rows)
            explained = solve_triangular(self._factor[:count, :count], to_labels, lower=True)
        return self.kernel.between(rows, rows) - explained.T @ explained

    def leave_one_out(self, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """The first `limit` labels, and each one's mean given the others: y_j - [K^-1 r]_j / [K^-1]_jj."""
        signs = self._evidence[:limit].signs
        inverse = solve_triangular(self._factor[: len(signs), : len(signs)], np.eye(len(signs)), lower=True)
        return signs, signs - self.surprises[:limit] @ inverse / np.square(inverse).sum(axis=0)

    def _restart(self) -> None:
        self._evidence = Evidence()
        self.rows = np.arange(len(self.kernel))
        self.mean, self.variance = self._prior.copy(), np.ones_like(self._prior)
        self._settled_at, self._when_settled = 0, (self._prior, self.variance.copy())

    def _columns(self, count: int) -> np.ndarray:
        return self._store[: count * len(self.rows)].reshape(count, len(self.rows))

    def _rewind(self, count: int) -> None:
        if count <= self._settled_at:
            self._restart()
            return
        # Adding the kept columns again gives the very bits of the earlier state; subtracting would not.
        self.mean[self.rows], self.variance[self.rows] = self._when_settled
        self._evidence = self._evidence[:count]
        self._update_rows(self._settled_at, fresh=False)

    def _extend(self, evidence: Evidence) -> None:
        done, count = len(self._evidence), len(evidence)
        if count > len(self._factor):
            self._factor = np.pad(self._factor, (0, count + 64 - len(self._factor)))
            self._surprises = np.resize(self._surprises, len(self._factor))
        if count * len(self.rows) > len(self._store):
            kept = self._columns(done).ravel()
            size = max(256, 2 * count) * len(self.rows)
            # Pages cost memory only once written, so a large store goes straight to its limit.
            self._store = np.empty(KEPT_CELLS if size > KEPT_CELLS // 4 else size, kept.dtype)
            self._store[: len(kept)] = kept

        items = evidence.items[done:]
        priors = [self._prior[item] if isinstance(item, int) else self._prior_mean for item in items]
        residuals = evidence[done:].signs - np.array(priors, float)
        self._factor[done:count, :count] = self.kernel.between(items, evidence.items)
        _extend_factor(self._factor, self._surprises, done, residuals, self.noise)
        self.kernel.fill(self._columns(count)[done:], items, self.rows)
        self._evidence = evidence
        self._update_rows(done, fresh=True)

    def _update_rows(self, first: int, fresh: bool) -> None:
        columns = self._columns(len(self._evidence))
        arguments = (
            columns,
            first,
            fresh,
            self._factor,
            self._surprises,
            self.rows,
            self.mean,
            self.variance,
        )
        over_rows(_update, len(self.rows), len(columns) - first, *arguments)

    def _settle(self) -> None:
        sureness = np.abs(self.mean[self.rows]) / np.sqrt(self.variance[self.rows] + self.noise)
        staying = np.sort(np.argsort(sureness, kind="stable")[: len(self.rows) // 2])
        before = self._columns(len(self._evidence))
        self.rows = self.rows[staying]
        for old, new in zip(before, self._columns(len(before)), strict=True):
            new[:] = old[staying]  # In place: a second store would double the peak.
        self._settled_at, self._when_settled = len(before), (self.mean[self.rows], self.variance[self.rows])


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _extend_factor(
    factor: np.ndarray, surprises: np.ndarray, first: int, residuals: np.ndarray, noise: float
) -> None:
    """Turn the new rows of `factor` from covariances into rows of the Cholesky factor."""
    for label in range(first, first + len(residuals)):
        row, residual, variance = factor[label], residuals[label - first], factor[label, label]
        for earlier in range(label):
            other, explained = factor[earlier], 0.0
            for j in range(earlier):
                explained += row[j] * other[j]
            row[earlier] = (row[earlier] - explained) / other[earlier]
            residual -= row[earlier] * surprises[earlier]
            variance -= row[earlier] ** 2
        row[label] = np.sqrt(max(variance, 0.0) + noise)
        surprises[label] = residual / row[label]


@njit(cache=True, nogil=True, fastmath={"contract"})
def _update(
    begin: int,
    end: int,
    columns: np.ndarray,
    first: int,
    fresh: bool,
    factor: np.ndarray,
    surprises: np.ndarray,
    rows: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
) -> None:
    """Apply the labels from `first` on. `fresh` columns still hold the kernel, and become u on the way."""
    real = columns.dtype.type
    for start in range(begin, end, BLOCK):
        stop = min(start + BLOCK, end)
        if fresh:
            for tile in range(first, len(columns), TILE):
                _subtract_explained(columns, factor, tile, min(tile + TILE, len(columns)), start, stop)
        block = rows[start:stop]
        m, v = mean[block], variance[block]
        for label in range(first, len(columns)):
            u, surprise = columns[label, start:stop], real(surprises[label])
            for i in range(len(u)):
                m[i] += surprise * u[i]
                v[i] = max(v[i] - u[i] * u[i], real(0))
        for i, row in enumerate(block):
            mean[row], variance[row] = m[i], v[i]


@njit(cache=True, nogil=True, fastmath={"contract"})
def _subtract_explained(
    columns: np.ndarray, factor: np.ndarray, first: int, last: int, start: int, stop: int
) -> None:
    """Forward substitution for the labels `first` to `last`: u_t = (k_t - sum_j F_tj u_j) / F_tt.

    Earlier columns are read four at a time for all of these labels, yet each label's arithmetic has the
    same order whichever others come with it.
    """
    real, span = columns.dtype.type, range(np.uint64(start), np.uint64(stop))
    for j in range(0, last, 4):
        for t in range(max(j, first), min(j + 4, last)):
            for earlier in range(j, t):
                weight = real(factor[t, earlier])
                for i in span:
                    columns[t, i] -= weight * columns[earlier, i]
            scale = real(1 / factor[t, t])
            for i in span:
                columns[t, i] *= scale
        for t in range(max(j + 4, first), last):
            a, b = real(factor[t, j]), real(factor[t, j + 1])
            c, d = real(factor[t, j + 2]), real(factor[t, j + 3])
            for i in span:
                first_two = a * columns[j, i] + b * columns[j + 1, i]
                columns[t, i] -= first_two + c * columns[j + 2, i] + d * columns[j + 3, i]
