"""Compute a feature for a whole collection: in parallel, and each picture only once."""

import copy
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from repro import storage
from repro.datasets.collection import Collection
from repro.datasets.reading import read_pictures
from repro.errors import ReproError
from repro.features.store import VectorsMissing, VectorStore
from repro.fingerprint import fingerprint
from repro.sources import code_version, is_users

MATRICES_KEPT = 3
"""Per collection, feature and scaling. A changed folder gives a new matrix, and the old are of no use."""

_BLOCK_ROWS = 128
_MOST_FITTED_ROWS = 6000


@dataclass(frozen=True)
class Index:
    """A collection's feature matrix, with the fitted scaling that maps other pictures beside it."""

    matrix: Any
    store: VectorStore
    scaling: Any
    key: str | None = None  # The same key means the same matrix.

    def vector(self, image: np.ndarray) -> Any:
        """The row, shaped (1, columns), that this picture would have."""
        raw = self.store.compute(image)
        return raw if self.scaling is None else self.scaling.transform(raw)

    def vectors(self, others: Collection) -> Any:
        """The rows that the pictures of another collection would have."""
        return _with_vectors(self.store, others, lambda: _matrix(self.store, others, self.scaling))

    def similarity(self, words: str) -> np.ndarray:
        """How well each row matches the words."""
        return self.matrix @ self.store.text_vector(words)


def extract(collection: Collection, name: Any, **options: Any) -> Any:
    """The matrix to learn from, a row per picture; sparse where the representation is.

    For `dinov2_regions` each row is a record, which `Search` and `simulate` take like any other row.

    Args:
        collection: From `datasets.load`.
        name: A function from an 8-bit RGB array to a vector, a `Feature`, or a name in `FEATURES`. For a
            collection that came with vectors, also the name of those.
        options: `scaling`, a scikit-learn transformer in place of the feature's own, and any keyword
            arguments of the function.

    Examples:
        >>> from repro import datasets
        >>> extract(datasets.load("crops").subset(range(5)), "histogram").shape
        (5, 128)
    """
    if isinstance(name, str) and name in collection.vectors:
        return collection.vectors[name]
    return index(collection, name, **options).matrix


def index(collection: Collection, name: Any, scaling: Any = None, **options: Any) -> Index:
    """Like `extract`, but the result can also give the row of a picture from outside the collection.

    Examples:
        >>> from repro import datasets
        >>> photos = datasets.load("crops")
        >>> index(photos.subset(range(5)), "color_texture").vector(photos.image(99)).shape
        (1, 151)
    """
    if not collection.sources:
        others = f" Its vectors are: {', '.join(collection.vectors)}." if collection.vectors else ""
        raise ReproError(f"{collection.name} holds no pictures.{others}")
    store = VectorStore(name, **options)
    own = store.feature.scaling
    built_in = getattr(own, "__module__", "").startswith("repro.")
    recipe = (own.__name__ if own and built_in else own, code_version(__name__).digest)
    key = fingerprint(("".join(collection.ids), recipe, scaling)) if store.is_lasting else None
    both_keys = key and f"{store.table.file.stem} {key}"
    folder = store.table.file.with_suffix(f".{joblib.hash((collection.name, fingerprint(scaling)))}")
    if key and (found := storage.load(folder / key)):
        return Index(found[0], store, found[1], both_keys)

    def compute() -> Index:
        fitted = _fitted(store, collection, copy.deepcopy(scaling) if scaling is not None else own and own())
        return Index(_matrix(store, collection, fitted), store, fitted, both_keys)

    result = _with_vectors(store, collection, compute)
    if key and not is_users(type(result.scaling).__module__):  # Another process could not load such a class.
        storage.make_room(folder, MATRICES_KEPT)
        storage.save(folder / key, (result.matrix, result.scaling))
    return result


def _with_vectors[T](store: VectorStore, collection: Collection, use: Callable[[], T]) -> T:
    """Compute the vectors that are missing, and call `use`. Damage shows only when they are read."""
    _fill(store, collection)
    try:
        return use()
    except VectorsMissing:
        for start in range(0, len(collection), _BLOCK_ROWS):  # Reading drops every damaged one.
            store.table.get(collection.ids[start : start + _BLOCK_ROWS])
        _fill(store, collection)
        return use()


def _fill(store: VectorStore, collection: Collection) -> None:
    known = store.holds(collection.ids)
    todo = [pair for pair in zip(collection.sources, collection.ids, strict=True) if pair[1] not in known]
    records = chain.from_iterable(read_pictures(todo, [store], store.name))
    for record, (source, id_) in zip(records, todo, strict=True):
        if record.id != id_:
            cause = f" ({record.reason})" if record.reason else ""
            raise ReproError(f"{source} has changed since its collection was loaded{cause}. Load it again.")


def _blocks(store: VectorStore, collection: Collection, step: int = 1) -> Iterator[Any]:
    """The raw vectors. The next blocks are read while the caller works on this one."""
    ids, widths = collection.ids, set()
    parts = (ids[start : start + _BLOCK_ROWS : step] for start in range(0, len(ids), _BLOCK_ROWS))
    with ThreadPoolExecutor(1) as reader:
        for block in reader.map(store.rows, parts, buffersize=2):
            widths.add(block.shape[1])
            store.check_lengths(widths)
            yield block


def _fitted(store: VectorStore, collection: Collection, scaling: Any) -> Any:
    if hasattr(scaling, "partial_fit"):
        for block in _blocks(store, collection):
            scaling.partial_fit(block)
    elif scaling is not None:
        step = -(-len(collection) // _MOST_FITTED_ROWS)
        stack: Any = sparse.vstack if store.feature.sparse else np.vstack
        scaling.fit(stack(list(_blocks(store, collection, step))))
    return scaling


def _matrix(store: VectorStore, collection: Collection, scaling: Any) -> Any:
    blocks = (block if scaling is None else scaling.transform(block) for block in _blocks(store, collection))
    first = next(blocks)
    if sparse.issparse(first):
        return sparse.vstack([first, *blocks], format="csr")
    # Filled in place: stacking a list of blocks would need twice the memory.
    matrix = np.empty((len(collection), *first.shape[1:]), first.dtype)
    for number, block in enumerate(chain([first], blocks)):
        matrix[number * _BLOCK_ROWS : (number + 1) * _BLOCK_ROWS] = block
    return matrix
