"""A numbered set of pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import file_digest, sha256
from pathlib import Path

import numpy as np

from repro.images import load_image, shrink

Source = Path | np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Collection:
    """Pictures in a fixed order. `ids` are content hashes; `labels` index `class_names`."""

    name: str
    sources: Sequence[Source]
    ids: Sequence[str]
    labels: np.ndarray | None = None
    class_names: Sequence[str] = ()
    keywords: Mapping[str, np.ndarray] = field(default_factory=dict)  # word -> one boolean per picture

    @classmethod
    def from_pixels(
        cls, name: str, pictures: np.ndarray, labels: np.ndarray, class_names: Sequence[str]
    ) -> "Collection":
        """From a uint8 stack of grey or RGB pictures."""
        ids = [sha256(picture.tobytes()).hexdigest() for picture in pictures]
        return cls(name, list(pictures), ids, labels, class_names)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self):,} pictures, {len(self.class_names)} classes>"

    def image(self, row: int, side: int | None = None) -> np.ndarray:
        """Picture `row` as upright 8-bit RGB, its long side at most `side`."""
        return read_source(self.sources[row], side)

    def subset(self, rows: Sequence[int] | np.ndarray) -> "Collection":
        """The given rows, in the given order."""
        return Collection(
            self.name,
            [self.sources[row] for row in rows],
            [self.ids[row] for row in rows],
            None if self.labels is None else self.labels[rows],
            self.class_names,
            {word: present[rows] for word, present in self.keywords.items()},
        )


def read_source(source: Source, side: int | None = None) -> np.ndarray:
    """A file or a pixel array as 8-bit RGB."""
    if isinstance(source, Path):
        return load_image(source, side)
    rgb = np.dstack([source] * 3) if source.ndim == 2 else source
    return rgb if side is None else shrink(rgb, side)


def content_id(path: Path) -> str:
    """The SHA-256 of a file, which names its picture whatever the file is called."""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
