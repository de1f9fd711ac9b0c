"""Users' feature matrices: checking them, and reading them without a second copy."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from repro.errors import ReproError
from repro.feedback.evidence import Item, split_items

BLOCK_CELLS = 2**20


def checked(values: Any, what: str = "The feature matrix") -> Any:
    """`values` as a float array or CSR matrix with a row per picture, or an error that names the cause."""
    try:
        matrix = sparse.csr_array(values) if sparse.issparse(values) else np.asarray(values)
        if matrix.dtype.kind == "c":
            raise TypeError("complex values")
        if matrix.dtype not in (np.float32, np.float64):
            matrix = matrix.astype(np.float32 if matrix.dtype.itemsize <= 2 else np.float64)
    except (TypeError, ValueError) as error:
        raise ReproError(f"{what} must hold real numbers, in rows of equal length ({error}).") from None
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ReproError(f"{what} must have the shape (pictures, features), not {matrix.shape}.")
    for start, block in blocks(matrix):
        if not np.isfinite(block.data if sparse.issparse(block) else block).all():
            rows, columns, found = sparse.find(block)
            row, column = min(zip(rows[~np.isfinite(found)], columns[~np.isfinite(found)], strict=True))
            kind = "NaN" if np.isnan(block[row, column]) else "infinity"
            raise ReproError(f"{what} holds {kind}, first at row {start + row}, column {column}.")
    return matrix


def blocks(matrix: Any) -> Iterator[tuple[int, Any]]:
    """Consecutive slices of rows that fit a processor cache, each with its first row's number."""
    step = 1024 if sparse.issparse(matrix) else max(1, BLOCK_CELLS // matrix.shape[1])
    for start in range(0, matrix.shape[0], step):
        yield start, matrix[start : start + step]


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def sample_rows(n_rows: int, count: int) -> np.ndarray:
    """Up to `count` distinct rows, always the same. A stride could lock onto a pattern in their order."""
    return np.random.default_rng(0).choice(n_rows, min(count, n_rows), replace=False)


def is_usual(reach: np.ndarray) -> np.ndarray:
    """False for the rows that reach a hundred times farther out than most, and so would rule any mean."""
    return reach <= 100 * np.quantile(reach[reach > 0] if reach.any() else reach, 0.75, method="lower")


def without_outliers(rows: Any) -> Any:
    """The rows whose farthest cell from the middle `is_usual`."""
    offsets = abs(rows if sparse.issparse(rows) else rows - np.median(rows[:64], axis=0))
    return rows[np.flatnonzero(is_usual(dense(offsets.max(axis=1)).ravel()))]


def smallest(values: np.ndarray, count: int, available: np.ndarray) -> np.ndarray:
    """The `count` available rows with the smallest values, smallest first. Of equals, the first rows.

    >>> smallest(np.array([3.0, 1.0, 2.0, 0.0]), 2, np.array([True, True, True, False]))
    array([1, 2])
    """
    values = np.where(available, values, np.inf)
    if count == 1:
        rows = values.argmin(axis=0, keepdims=True)
    else:
        last = min(count, len(values)) - 1
        rows = np.flatnonzero(~(values > np.partition(values, last)[last]) & available)
        rows = rows[np.argsort(values[rows], kind="stable")[:count]]
    return rows[available[rows]]


def vectors(matrix: Any, items: Sequence[Item]) -> Any:
    """The items' feature vectors in float64, sparse if the matrix is."""
    rows, examples = split_items(items)
    found = matrix[rows].astype(np.float64)
    if examples and sparse.issparse(found):
        found = found.tolil()
    for position, example in examples.items():
        found[[position]] = example.values
    return found.tocsr() if sparse.issparse(found) else found
