"""Compute a feature for a whole collection: in parallel, and each picture only once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import joblib
import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from repro.datasets.collection import Collection, Source, content_id, read_source
from repro.errors import ReproError
from repro.features.scaling import Scaling
from repro.features.store import READ_SIDE, Store
from repro.parallel import parallel_map
from repro.storage import atomic, code_version

T = TypeVar("T")

MATRICES_KEPT = 3
"""Per collection and feature. Each change to a folder gives a new matrix, and the old ones are of no use."""


@dataclass(frozen=True)
class Index:
    """A collection's feature matrix, with the fitted step that maps other pictures beside it."""

    matrix: Any
    store: Store
    scaling: Scaling

    def vector(self, image: np.ndarray) -> Any:
        """The row, shaped (1, columns), that this picture would have."""
        return self.scaling(self.store.unpack([self.store.pack(image)]))

    def vectors(self, others: Collection) -> Any:
        """The rows that the pictures of another collection would have."""
        _fill(self.store, others, None)
        return _scaled(self.store, others, self.scaling)

    def similarity(self, words: str) -> np.ndarray:
        """How well each row matches the words."""
        if self.store.feature.text is None:
            raise ReproError(f"The {self.store.name} features cannot search by words. Use siglip.")
        return self.matrix @ self.store.feature.text(words, **self.store.options)


def extract(collection: Collection, name: str, **options: Any) -> Any:
    """The matrix to learn from, a row per picture; sparse where the representation is."""
    return index(collection, name, **options).matrix


def index(collection: Collection, name: str, scaling: type[Scaling] | None = None, **options: Any) -> Index:
    """Like `extract`, keeping the fitted scaling.

    `scaling` replaces the feature's own, and `options` go to the feature's function.
    """
    store = Store.of(name, **options)
    if not len(collection):
        raise ReproError(f"{collection.name} holds no pictures.")
    scaling = scaling or store.feature.scaling
    folder = store.file.with_suffix(f".{joblib.hash(collection.name)}")
    file = folder / joblib.hash(("".join(collection.ids), code_version(scaling.__module__), scaling))
    with suppress(FileNotFoundError):
        matrix, fitted = joblib.load(file)
        return Index(matrix, store, fitted)

    _fill(store, collection, name)
    fitted = scaling(lambda: store.blocks(collection.ids))
    matrix = _scaled(store, collection, fitted)
    with suppress(FileNotFoundError):  # Another process may be tidying up too.
        for old in sorted(folder.glob("[!.]*"), key=lambda old: -old.stat().st_mtime)[MATRICES_KEPT - 1 :]:
            old.unlink()
    with atomic(file) as scratch:
        joblib.dump((matrix, fitted), scratch)
    return Index(matrix, store, fitted)


def map_with_store(
    function: Callable[..., T], tasks: Sequence[Any], store: Store, description: str | None
) -> Iterator[T]:
    """Yield `function((task, store))` for each task, on the kind of worker that suits the feature."""
    items = [(task, store) for task in tasks]
    if not store.feature.model:
        yield from parallel_map(function, items, description)
        return
    # A network runs outside the interpreter's lock, and a copy per process would fill the memory.
    with joblib.parallel_config("threading"), threadpool_limits(1):
        yield from parallel_map(function, items, description)


def task_size(store: Store) -> int:
    """Pictures per task: enough to hide a task's cost, few enough that a killed run loses seconds."""
    return 16 if store.feature.model else 128


def _fill(store: Store, collection: Collection, description: str | None) -> None:
    known = store.holds(collection.ids)
    todo = [pair for pair in zip(collection.ids, collection.sources, strict=True) if pair[0] not in known]
    size = task_size(store)
    tasks = [todo[start : start + size] for start in range(0, len(todo), size)]
    for vectors in map_with_store(_compute, tasks, store, description):
        store.add(vectors)


def _compute(task: tuple[list[tuple[str, Source]], Store]) -> list[tuple[str, bytes]]:
    pictures, store = task
    vectors = []
    for id_, source in pictures:
        image = read_source(source, READ_SIDE)
        # Otherwise the cache would hold this vector for good under another picture's id.
        if isinstance(source, Path) and content_id(source) != id_:
            raise ReproError(f"{source} has changed since its collection was loaded. Load it again.")
        vectors.append((id_, store.pack(image)))
    return vectors


def _scaled(store: Store, collection: Collection, scaling: Scaling) -> Any:
    blocks = map(scaling, store.blocks(collection.ids))
    first = next(blocks)
    if sparse.issparse(first):
        return sparse.vstack([first, *blocks], format="csr")
    # Filled in place: stacking a list of blocks would need twice the memory.
    matrix = np.empty((len(collection), first.shape[1]), first.dtype)
    matrix[: len(first)] = first
    for number, block in enumerate(blocks, start=1):
        matrix[number * len(first) : (number + 1) * len(first)] = block
    return matrix
