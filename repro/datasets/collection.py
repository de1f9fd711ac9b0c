"""A numbered set of pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from repro.errors import ReproError, look_up
from repro.images import load_image, shrink

Source = Path | np.ndarray


class Box(NamedTuple):
    """Where one thing is, in fractions of the picture's width and height."""

    name: str
    left: float
    top: float
    right: float
    bottom: float
    difficult: bool = False  # so small or hidden that its picture counts neither for nor against the class

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


@dataclass(frozen=True, eq=False, repr=False)
class Collection:
    """Pictures in a fixed order. `ids` are content hashes; `labels` index `class_names`."""

    name: str
    sources: Sequence[Source]
    ids: Sequence[str]
    labels: np.ndarray | None = None
    class_names: Sequence[str] = ()
    keywords: Mapping[str, np.ndarray] = field(default_factory=dict)  # word -> one boolean per picture
    vectors: Mapping[str, Any] = field(default_factory=dict)  # name -> a feature matrix that came with it
    boxes: Sequence[Sequence[Box]] = ()  # for each picture, if the data set has them

    @classmethod
    def from_pixels(cls, name: str, pictures: np.ndarray, *classes: Any, **fields: Any) -> Collection:
        """From a uint8 stack of grey or RGB pictures."""
        ids = [sha256(repr(picture.shape).encode() + picture.tobytes()).hexdigest() for picture in pictures]
        return cls(name, list(pictures), ids, *classes, **fields)

    @property
    def title(self) -> str:
        """The name to show in a table. Tables get shared, and a folder's full path is private."""
        return Path(self.name).name

    def members(self, name: str) -> np.ndarray:
        """For each picture, whether it is in the class, or has the keyword, of this name."""
        return np.asarray(look_up({**self.keywords, **self.classes}, name, "class"))

    @property
    def classes(self) -> pd.DataFrame:
        """A table of booleans, pictures x classes. Where there is no one class to a picture, the keywords."""
        if self.labels is None:
            if not self.keywords:
                raise ReproError(f"An experiment needs classes: give {self.name} a subfolder for each.")
            return class_table(self.keywords)
        return class_table({name: self.labels == i for i, name in enumerate(self.class_names)})

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self):,} pictures, {len(self.class_names or self.keywords)} classes>"

    def image(self, row: int, side: int | None = None) -> np.ndarray:
        """Picture `row` as upright 8-bit RGB, its long side at most `side`."""
        if not self.sources:
            raise ReproError(f"{self.name} holds feature vectors, but no pictures.")
        return read_source(self.sources[row], side)

    def subset(self, rows: Sequence[int] | np.ndarray) -> Collection:
        """The given rows, in the given order."""
        return Collection(
            self.name,
            [self.sources[row] for row in rows] if self.sources else (),
            [self.ids[row] for row in rows],
            None if self.labels is None else self.labels[rows],
            self.class_names,
            {word: present[rows] for word, present in self.keywords.items()},
            {name: matrix[np.asarray(rows)] for name, matrix in self.vectors.items()},
            [self.boxes[row] for row in rows] if self.boxes else (),
        )


def class_table(labels: Any) -> pd.DataFrame:
    """Booleans, rows x classes: from a class per row, or from such a table as an array, DataFrame or dict."""
    if hasattr(labels, "toarray"):
        labels = labels.toarray()
    try:
        table = pd.DataFrame(labels).reset_index(drop=True)
    except (TypeError, ValueError) as error:
        raise ReproError(f"Labels must be a class per row, or a table of booleans ({error}).") from None
    if table.isna().any(axis=None):
        hint = " For several labels to a row, give a table of booleans." * (table.shape[1] > 1)
        raise ReproError(f"Row {table.isna().any(axis=1).idxmax()} has a missing label.{hint}")
    is_binary = table.isin([0, 1]).all(axis=None)
    if table.shape[1] == 1 and not (is_binary and isinstance(labels, Mapping | pd.DataFrame)):
        return pd.get_dummies(table.iloc[:, 0], dtype=bool)
    if not is_binary:
        raise ReproError("A table of labels must hold only True and False, or 1 and 0.")
    return table.astype(bool)


def read_source(source: Source, side: int | None = None, roughly: bool = False) -> np.ndarray:
    """A file or a pixel array as 8-bit RGB."""
    if isinstance(source, Path):
        return load_image(source, side, roughly)
    rgb = np.dstack([source] * 3) if source.ndim == 2 else source
    return rgb if side is None else shrink(rgb, side)


def content_id(path: Path) -> str:
    """The SHA-256 of a file, which names its picture whatever the file is called."""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
