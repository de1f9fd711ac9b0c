"""What a user has said, and what of it still stands."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# A row of the pool, or the float64 bytes of a vector from outside it. Either can key a cache.
Item = int | bytes


def split_items(items: Sequence[Item]) -> tuple[np.ndarray, dict[int, bytes]]:
    """The items' rows, with 0 standing in for each outside vector; and those vectors, by position."""
    if bytes not in set(map(type, items)):
        return np.array(items, np.intp), {}
    rows = np.array([item if isinstance(item, int) else 0 for item in items], np.intp)
    return rows, {position: item for position, item in enumerate(items) if isinstance(item, bytes)}


class Answer(NamedTuple):
    """`relevant` is None for a skip."""

    item: Item
    relevant: bool | None


@dataclass(frozen=True)
class Evidence:
    """The labels in force, in the order in which their items were first answered."""

    items: tuple[Item, ...] = ()
    relevant: tuple[bool, ...] = ()

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> "Evidence":
        labels = {item: relevant for item, relevant in dict(answers).items() if relevant is not None}
        return cls(tuple(labels), tuple(labels.values()))

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, part: slice) -> "Evidence":
        return Evidence(self.items[part], self.relevant[part])

    @property
    def signs(self) -> np.ndarray:
        """The labels as +1 and -1."""
        return np.where(self.relevant, 1.0, -1.0)

    @property
    def has_both_classes(self) -> bool:
        return len(set(self.relevant)) == 2

    def shared_with(self, other: "Evidence") -> int:
        """How many labels at the start are the same in both."""
        length = min(len(self), len(other))
        if self[:length] == other[:length]:
            return length
        return next(i for i in range(length) if self[i : i + 1] != other[i : i + 1])
