"""Compute a feature for a whole collection: in parallel, and each picture only once."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from repro.datasets.collection import Collection, Source, read_source
from repro.errors import look_up
from repro.features.registry import FEATURES, Feature
from repro.features.scaling import Scaling
from repro.images import WORKING_SIDE
from repro.parallel import parallel_map
from repro.storage import atomic, cache_dir, code_version

BLOCK = 128


@dataclass(frozen=True)
class Index:
    """A collection's feature matrix, with the fitted step that maps other pictures beside it."""

    matrix: Any
    feature: Feature
    scaling: Scaling

    def vector(self, image: np.ndarray) -> Any:
        """The row, shaped (1, columns), that this picture would have."""
        return self.scaling(_as_block([_pack(self.feature.compute(image), self.feature)], self.feature))


def extract(collection: Collection, name: str, **options: Any) -> Any:
    """The matrix to learn from, a row per picture; sparse where the representation is."""
    return index(collection, name, **options).matrix


def index(collection: Collection, name: str, **options: Any) -> Index:
    """Like `extract`, keeping the fitted scaling. `options` go to the feature's function."""
    feature = look_up(FEATURES, name, "features")
    version = code_version(feature.compute.__module__, "repro.images")
    store = cache_dir() / "features" / f"{name}-{joblib.hash((version, options))}.sqlite"
    key = joblib.hash(("".join(collection.ids), code_version(feature.scaling.__module__), feature.scaling))
    fitted = store.with_suffix(f".{key}.joblib")
    if fitted.is_file():
        matrix, scaling = joblib.load(fitted)
        return Index(matrix, feature, scaling)

    store.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(store, timeout=600)) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("CREATE TABLE IF NOT EXISTS vectors (id TEXT PRIMARY KEY, vector BLOB)")
        known = {id_ for (id_,) in db.execute("SELECT id FROM vectors")}
        todo = [pair for pair in zip(collection.ids, collection.sources, strict=True) if pair[0] not in known]
        chunks = [todo[start : start + BLOCK] for start in range(0, len(todo), BLOCK)]
        for rows in parallel_map(_compute, [(chunk, name, options) for chunk in chunks], name):
            with db:
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

        def blocks() -> Iterator[Any]:
            for start in range(0, len(collection), BLOCK):
                ids = collection.ids[start : start + BLOCK]
                query = "SELECT vector FROM vectors WHERE id = ?"
                yield _as_block([db.execute(query, (id_,)).fetchone()[0] for id_ in ids], feature)

        scaling = feature.scaling(blocks)
        scaled = [scaling(block) for block in blocks()]
    matrix = sparse.vstack(scaled, format="csr") if sparse.issparse(scaled[0]) else np.vstack(scaled)
    with atomic(fitted) as scratch:
        joblib.dump((matrix, scaling), scratch)
    return Index(matrix, feature, scaling)


def _compute(task: tuple[list[tuple[str, Source]], str, dict[str, Any]]) -> list[tuple[str, bytes]]:
    pictures, name, options = task
    feature = FEATURES[name]
    return [
        (id_, _pack(feature.compute(read_source(source, WORKING_SIDE), **options), feature))
        for id_, source in pictures
    ]


def _pack(vector: np.ndarray, feature: Feature) -> bytes:
    vector = vector.astype(np.float32, copy=False)
    if not feature.sparse:
        return vector.tobytes()
    columns = np.flatnonzero(vector)
    return np.array([len(vector), *columns], np.int32).tobytes() + vector[columns].tobytes()


def _as_block(packed: list[bytes], feature: Feature) -> Any:
    if not feature.sparse:
        return np.stack([np.frombuffer(row, np.float32) for row in packed])
    words = [np.frombuffer(row, np.int32) for row in packed]
    halves = [row[1:].reshape(2, -1) for row in words]
    columns, values = np.hstack(halves)
    starts = np.cumsum([0, *(half.shape[1] for half in halves)], dtype=np.int32)
    return sparse.csr_array((values.view(np.float32), columns, starts), shape=(len(words), words[0][0]))
