"""The cache of raw vectors: one per picture content, feature, options and version of the code."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from repro.database import database
from repro.errors import look_up
from repro.features import deep
from repro.features.registry import FEATURES, Feature
from repro.images import shrink
from repro.storage import cache_dir, code_version

READ_SIDE = 320
"""Every feature starts from the picture at this long side, so one decoding serves it and the thumbnail."""

_PACKING = 1  # Raise it when `pack` changes.


@dataclass(frozen=True)
class Store:
    """Computes one feature's raw vectors, and keeps them in one SQLite file."""

    name: str
    feature: Feature
    options: dict[str, Any]
    file: Path

    @classmethod
    def of(cls, name: str, **options: Any) -> "Store":
        """`options` go to the feature's function. `REPRO_DINOV2` or `REPRO_SIGLIP` names another model."""
        feature = look_up(FEATURES, name, "features")
        weights = None
        if feature.model:
            deep.require()
            model = options.get("model") or os.environ.get(f"REPRO_{name.upper()}") or feature.model
            if (folder := Path(model).expanduser()).is_dir():
                model = folder.resolve()
                weights = sorted((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in folder.iterdir())
            options["model"] = str(model)
        version = code_version(feature.compute.__module__, "repro.images")
        key = joblib.hash((version, _PACKING, READ_SIDE, weights, options))
        return cls(name, feature, options, cache_dir() / "features" / f"{name}-{key}.sqlite")

    def pack(self, image: np.ndarray) -> bytes:
        """The picture's raw vector as stored: float32, after its length and columns if it is sparse."""
        vector = self.feature.compute(shrink(image, READ_SIDE), **self.options).astype(np.float32, copy=False)
        if not self.feature.sparse:
            return vector.tobytes()
        columns = np.flatnonzero(vector)
        return np.array([len(vector), *columns], np.int32).tobytes() + vector[columns].tobytes()

    def unpack(self, packed: Sequence[bytes]) -> Any:
        """Stored vectors as the rows of a matrix."""
        if not self.feature.sparse:
            return np.frombuffer(bytearray().join(packed), np.float32).reshape(len(packed), -1)
        words = [np.frombuffer(row, np.int32) for row in packed]
        halves = [row[1:].reshape(2, -1) for row in words]
        columns, values = np.hstack(halves)
        starts = np.cumsum([0, *(half.shape[1] for half in halves)], dtype=np.int32)
        return sparse.csr_array((values.view(np.float32), columns, starts), shape=(len(words), words[0][0]))

    def ids(self) -> set[str]:
        """The pictures whose vectors are stored."""
        with self._database() as db:
            return {id_ for (id_,) in db.execute("SELECT id FROM vectors")}

    def holds(self, ids: Iterable[str]) -> set[str]:
        """Those of `ids` that are stored; none on a cluster worker that cannot see the cache."""
        if not self.file.is_file():
            return set()
        with self._database() as db:
            return {id_ for id_ in ids if db.execute("SELECT 1 FROM vectors WHERE id = ?", (id_,)).fetchone()}

    def add(self, vectors: Iterable[tuple[str, bytes]]) -> None:
        """Store pairs of id and packed vector, all or none."""
        with self._database() as db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors)

    def blocks(self, ids: Sequence[str], rows: int = 128) -> Iterator[Any]:
        """The raw vectors of `ids`, a few rows at a time."""
        with self._database() as db:
            for start in range(0, len(ids), rows):
                query = "SELECT vector FROM vectors WHERE id = ?"
                yield self.unpack(
                    [db.execute(query, (id_,)).fetchone()[0] for id_ in ids[start : start + rows]]
                )

    def _database(self) -> AbstractContextManager[sqlite3.Connection]:
        return database(self.file, "vectors (id TEXT PRIMARY KEY, vector BLOB)")
