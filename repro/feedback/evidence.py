"""What a user has said, and what of it still stands."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np


class _Constant:
    """An array that never changes, and is compared by its values, so that it can key a cache."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.array(values, order="C")
        self.values.flags.writeable = False
        self._digest = sha256(self.values.data).digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)


class Example(_Constant):
    """A feature vector from outside the pool, in `values`; and its `record`, if it has regions."""

    def __init__(self, values: np.ndarray, record: np.ndarray | None = None) -> None:
        super().__init__(values)
        self.record = record


class Prior(_Constant):
    """A rough score for each row of the pool, in `values`: 0 for a typical row and 1 for the best."""

    def __init__(self, scores: np.ndarray) -> None:
        self._typical = np.median(scores)
        self._reach = (scores - self._typical).max() or np.abs(scores - self._typical).max() or 1
        super().__init__(self.scaled(scores))

    def scaled(self, scores: np.ndarray) -> np.ndarray:
        """Any rough scores on the scale of `values`. Squaring quiets the bulk, which is mostly noise."""
        lead = (scores - self._typical) / self._reach
        return np.where(lead > 0, lead**2 + lead / 20, lead / 20).astype(np.float32)


Point = tuple[float, float]
"""Where the thing is: x from the left and y from the top, in fractions of the upright picture."""

Item = int | Example
"""Something that can have a label: a row of the pool, or an example from outside it."""


def split_items(items: Sequence[Item]) -> tuple[np.ndarray, dict[int, Example]]:
    """The items' rows, with 0 standing in for each example; and those examples, by position."""
    if Example not in set(map(type, items)):
        return np.array(items, np.intp), {}
    rows = np.array([0 if isinstance(item, Example) else item for item in items], np.intp)
    return rows, {position: item for position, item in enumerate(items) if isinstance(item, Example)}


class Answer(NamedTuple):
    """What the user said of one item. `relevant` is None for a skip."""

    item: Item
    relevant: bool | None


class Change(NamedTuple):
    """When there were so many `labels`, the user reversed the one at `position`."""

    labels: int
    position: int


@dataclass(frozen=True)
class Evidence:
    """The labels in force, in the order in which their items were first answered."""

    items: tuple[Item, ...] = ()
    relevant: tuple[bool, ...] = ()

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> Evidence:
        labels = {item: relevant for item, relevant in dict(answers).items() if relevant is not None}
        return cls(tuple(labels), tuple(labels.values()))

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, part: slice) -> Evidence:
        return Evidence(self.items[part], self.relevant[part])

    @property
    def labels(self) -> dict[int, bool]:
        """The label of each labelled row. Examples from outside the pool are left out."""
        pairs = zip(self.items, self.relevant, strict=True)
        return {item: relevant for item, relevant in pairs if not isinstance(item, Example)}

    @property
    def rows(self) -> np.ndarray:
        """The labelled rows."""
        return np.array(list(self.labels), np.intp)

    @property
    def signs(self) -> np.ndarray:
        """The label of each item, as +1 or -1."""
        return np.where(self.relevant, 1.0, -1.0)

    @property
    def has_both_classes(self) -> bool:
        return len(set(self.relevant)) == 2

    def reversed_at(self, changes: Iterable[Change]) -> Evidence:
        """With these changes made or, which is the same, taken back."""
        relevant = list(self.relevant)
        for _, position in changes:
            relevant[position] = not relevant[position]
        return Evidence(self.items, tuple(relevant))

    def shared_with(self, other: Evidence) -> int:
        """How many labels at the start are the same in both."""
        length = min(len(self), len(other))
        if self[:length] == other[:length]:
            return length
        return next(i for i in range(length) if self[i : i + 1] != other[i : i + 1])


def points_in_force(answers: Iterable[tuple[tuple[Any, bool | None], Point | None]]) -> dict[Any, Point]:
    """Each item's last point, unless it has been rejected or skipped since."""
    points = {}
    for (item, relevant), point in answers:
        if point:
            points[item] = point
        elif not relevant:
            points.pop(item, None)
    return points


def changes_to(evidence: Evidence, answers: Iterable[Answer]) -> tuple[Change, ...]:
    """How the answers went from each item's first label to the one in force."""
    positions = {item: position for position, item in enumerate(evidence.items)}
    said: dict[Item, bool] = {}
    changes, labels = [], 0
    for item, relevant in answers:
        if relevant is not None and item in positions:
            labels = max(labels, positions[item] + 1)
            if said.get(item, relevant) != relevant:
                changes.append(Change(labels, positions[item]))
            said[item] = relevant
    return tuple(changes)


def repeated_labels(answers: Sequence[Answer]) -> dict[Item, tuple[bool, ...]]:
    """The labels of each item that has had several since it was last skipped."""
    labels: dict[Item, tuple[bool, ...]] = {}
    for item, relevant in answers if len(dict(answers)) < len(answers) else ():
        labels[item] = () if relevant is None else (*labels.get(item, ()), relevant)
    return {item: each for item, each in labels.items() if len(each) > 1}
