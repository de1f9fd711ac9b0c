"""Scalings that are fitted to a collection, and can then map a picture from outside it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

# Called once per pass, it yields the collection's raw vectors a block of rows at a time.
Blocks = Callable[[], Iterator[Any]]


class Scaling:
    """Leaves the raw vectors as they are. Subclasses fit in `__init__`."""

    def __init__(self, blocks: Blocks) -> None:
        pass

    def __call__(self, raw: Any) -> Any:
        """Map a block of raw rows to rows that are ready to learn from."""
        return raw


class MinMax(Scaling):
    """Each column spans 0 to 1 over the collection; a constant one becomes 0."""

    def __init__(self, blocks: Blocks) -> None:
        extremes = np.vstack([(block.min(axis=0), block.max(axis=0)) for block in blocks()])
        self.low = extremes.min(axis=0)
        span = extremes.max(axis=0) - self.low
        self.span = np.where(span > 0, span, 1)

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return (raw - self.low) / self.span


class DeviationCut(Scaling):
    """Howe's sparse Tieu-Viola: standard scores, with those under `deviations` in size set to zero."""

    deviations = 2.5

    def __init__(self, blocks: Blocks) -> None:
        mean, deviation = column_moments(blocks)
        self.mean = mean.astype(np.float32)
        # A column that varies only by rounding has no outliers.
        self.deviation = np.where(deviation > 1e-6 * np.abs(mean) + 1e-30, deviation, np.inf).astype(
            np.float32
        )

    def __call__(self, raw: np.ndarray) -> sparse.csr_array:
        scores = (raw - self.mean) / self.deviation
        kept = np.flatnonzero(np.abs(scores) >= self.deviations)
        starts = np.searchsorted(kept, np.arange(len(raw) + 1) * raw.shape[1]).astype(np.int32)
        columns = (kept % raw.shape[1]).astype(np.int32)
        return sparse.csr_array((scores.ravel()[kept], columns, starts), shape=raw.shape)


def column_moments(blocks: Blocks) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, in one pass."""
    origin = next(blocks())[0]  # Sums about a point within the data do not cancel.
    count, sums, squares = 0, np.zeros(len(origin)), np.zeros(len(origin))
    for block in blocks():
        shifted = block - origin
        count += len(block)
        sums += shifted.sum(axis=0, dtype=float)
        squares += np.square(shifted, dtype=float).sum(axis=0)
    return origin + sums / count, np.sqrt(np.maximum(squares / count - (sums / count) ** 2, 0))
