"""What a Gaussian process knows about its labels: the Cholesky factor of their covariance."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from scipy.linalg import solve_triangular

from repro.feedback.evidence import Change, Evidence, Item

CHECKED_LABELS = 2048
"""The first so many labels can be left out in turn. That costs the square of this, in time and memory."""

_PANEL = 64


class Kernel(Protocol):
    """A covariance that is 1 between a point and itself."""

    @property
    def dtype(self) -> np.dtype: ...

    def __len__(self) -> int: ...

    def between(self, some: Sequence[Item], others: Sequence[Item]) -> np.ndarray: ...

    def to_rows(self, items: Sequence[Item], rows: np.ndarray | slice) -> np.ndarray: ...

    def expansion(self, items: Sequence[Item], weights: np.ndarray, X: Any) -> np.ndarray: ...


class LabelFactor:
    """The lower triangle L with L L' = K + noise I, where K is the kernel among the labelled items.

    `standardized_residuals` is L^-1 (y - prior mean): each label's error before it was seen, in deviations.
    """

    def __init__(self, kernel: Kernel, noise: float) -> None:
        self._kernel, self._noise = kernel, noise
        self.evidence = Evidence()
        self.standardized_residuals = np.zeros(0)
        self.room = np.zeros((0, 0))  # L is its upper left corner.
        self._inverse = np.zeros((0, 0))  # likewise, for the checked labels

    @property
    def L(self) -> np.ndarray:
        return self.room[: len(self.evidence), : len(self.evidence)]

    def truncate(self, count: int) -> None:
        """Keep the first `count` labels, whose rows do not depend on the later ones."""
        self.evidence, self.standardized_residuals = (
            self.evidence[:count],
            self.standardized_residuals[:count],
        )

    def extend(self, evidence: Evidence, residuals: np.ndarray) -> None:
        """Add the further labels of `evidence`, given each one's y - prior mean."""
        if len(evidence) > len(self.room):
            self.room = _enlarged(self.L, len(evidence) + int(np.clip(len(evidence) // 4, _PANEL, 512)))
            if len(self._inverse) < CHECKED_LABELS:
                self._inverse = _enlarged(self._inverse, min(len(self.room), CHECKED_LABELS))
        for start in range(0, len(residuals), _PANEL):
            done = len(self.evidence)
            longer = evidence[: done + _PANEL] if done + _PANEL < len(evidence) else evidence
            covariance = self._kernel.between(longer.items[done:], longer.items).astype(float)
            left = self.solve(covariance[:, :done].T).T
            remaining = covariance[:, done:] - left @ left.T + self._noise * np.eye(len(left))
            corner = np.linalg.cholesky(remaining)
            errors = residuals[start : start + _PANEL] - left @ self.standardized_residuals
            corner_inverse = np.tril(np.linalg.inv(corner))
            errors = corner_inverse @ errors
            if (stop := min(len(longer), CHECKED_LABELS)) > done:
                rows = np.hstack([-corner_inverse @ left @ self._inverse[:done, :done], corner_inverse])
                self._inverse[done:stop, :stop] = rows[: stop - done, :stop]
            self.room[done : len(longer), : len(longer)] = np.hstack([left, corner])
            self.evidence, self.standardized_residuals = (
                longer,
                np.append(self.standardized_residuals, errors),
            )

    def reverse(self, change: Change) -> np.ndarray:
        """Give one label the other sign. L stays as it is. Returns what `standardized_residuals` gain."""
        self.evidence, difference = self.evidence.reversed_at([change]), np.zeros(change.position + 1)
        difference[-1] = 2 * self.evidence.signs[change.position]
        gain = self.standardized(difference)
        self.standardized_residuals = self.standardized_residuals + gain
        return gain

    def solve(self, values: np.ndarray) -> np.ndarray:
        """L^-1 values, for the first `len(values)` labels."""
        if (count := len(values)) <= len(self._inverse):
            return self._inverse[:count, :count] @ values
        solved = np.array(values, float)
        # SciPy's solver would copy the whole of L, and its threads would fight NumPy's: it triples a round.
        for start in range(0, len(values), _PANEL):
            part = slice(start, min(start + _PANEL, len(values)))
            remainder = solved[part] - self.room[part, :start] @ solved[:start]
            solved[part] = np.linalg.solve(self.room[part, part], remainder)
        return solved

    def dual_weights(self, corrections: Any = (), count: int | None = None) -> np.ndarray:
        """(K + noise I)^-1 (y + corrections - prior mean): how much each label's kernel adds to the mean.

        With `count`, as if there were only the first so many labels.
        """
        residuals = self.standardized_residuals + (self.standardized(corrections) if len(corrections) else 0)
        return solve_triangular(self.L[:count, :count], residuals[:count], "T", True, check_finite=False)

    def standardized(self, corrections: np.ndarray) -> np.ndarray:
        """What adding these to the first labels adds to `standardized_residuals`."""
        return self.solve(np.pad(corrections, (0, len(self.evidence) - len(corrections))))

    def leave_one_out(self, count: int, corrections: Any = 0) -> tuple[np.ndarray, np.ndarray]:
        """For the first `count` labels, each one's mean and deviation given the others, once corrected.

        These are y_j - [K^-1 r]_j / [K^-1]_jj and [K^-1]_jj^-1/2, with r = y - prior mean.
        """
        signs = self.evidence[: min(count, CHECKED_LABELS)].signs
        inverse, corrections = self._inverse[: len(signs), : len(signs)], corrections + 0 * signs
        residuals = self.standardized_residuals[: len(signs)] + inverse @ corrections
        precisions = np.einsum("ij,ij->j", inverse, inverse)
        return signs + corrections - residuals @ inverse / precisions, precisions**-0.5


def _enlarged(square: np.ndarray, side: int) -> np.ndarray:
    """Unlike `np.pad`, it does not write the zeros, which then cost neither time nor memory."""
    larger = np.zeros((side, side))
    larger[: len(square), : len(square)] = square
    return larger
