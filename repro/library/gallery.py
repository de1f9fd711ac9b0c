"""The part of a folder that is indexed, with its feature matrix."""

import os
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from PIL import Image

from repro.datasets import DATASETS, Collection
from repro.datasets.folder import Folder, shortest_names
from repro.features.extraction import Index, index
from repro.features.store import VectorStore
from repro.feedback import Pool
from repro.library.snapshots import pool_of
from repro.storage import atomic, cache_dir


@dataclass(frozen=True, eq=False)
class Gallery:
    """Row i of the matrix is the file `names[i]`, whose content id is `collection.ids[i]`.

    Identical files share a row. `files` has all the names of each id.
    """

    collection: Collection
    names: list[str]
    row_of: dict[str, int]
    index: Index
    files: dict[str, list[str]]

    @classmethod
    def of(cls, folder: Folder, store: VectorStore, ready: Container[str] | None = None) -> Gallery:
        """The pictures that have been read, or only the `ready` ones. Missing vectors are computed."""
        pictures = shortest_names(files := folder.copies(ready))
        collection = folder.collection(pictures)
        row_of = {id_: row for row, id_ in enumerate(collection.ids)}
        return cls(collection, list(pictures), row_of, index(collection, store.name), files)

    @classmethod
    def of_copies(cls, copies: Collection, ids: list[str], store: VectorStore) -> Gallery:
        """Small copies, standing in for the pictures with these ids."""
        return cls(copies, ids, {id_: row for row, id_ in enumerate(ids)}, index(copies, store.name), {})

    @cached_property
    def pool(self) -> Pool:
        """The matrix, prepared once for every search on it."""
        return pool_of(self.index)

    @cached_property
    def digest(self) -> str:
        """What tells whether a folder still holds the same pictures."""
        return sha256("".join(sorted(self.row_of)).encode()).hexdigest()[:16]

    def ids_of(self, *rows: Iterable[int]) -> list[str]:
        """The content ids of some groups of rows."""
        return [self.collection.ids[row] for group in rows for row in group]

    def __len__(self) -> int:
        return len(self.names)

    def path(self, row: int) -> Path:
        """The original file."""
        return Path(self.collection.name, self.names[row])


def place(folder: str | os.PathLike[str]) -> str:
    """How a saved search records where it looks: a data set's name, or else an absolute path."""
    return (
        folder if isinstance(folder, str) and folder in DATASETS else str(Path(folder).expanduser().resolve())
    )


def open_folder(folder: str | os.PathLike[str]) -> Folder:
    """A folder, or the files of a named data set. One that has no files is written into the cache."""
    if not (isinstance(folder, str) and folder in DATASETS):
        return Folder(Path(folder))
    collection = DATASETS[folder]()
    if files := [source for source in collection.sources if isinstance(source, Path)]:
        return Folder(Path(os.path.commonpath(files)))
    root = cache_dir() / "pictures" / f"{folder}-{collection.ids[0][:12]}"
    assert collection.labels is not None
    for row, label in enumerate(collection.labels):
        if not (file := root / collection.class_names[label] / f"{row:05}.png").is_file():
            with atomic(file) as scratch:
                Image.fromarray(collection.image(row)).save(scratch, compress_level=1)
    return Folder(root)
