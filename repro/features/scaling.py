"""Scalings that are fitted to a collection, and can then map a picture from outside it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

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
