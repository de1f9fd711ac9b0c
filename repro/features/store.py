"""The cache of raw vectors: one per picture content, feature, options and version of the code."""

import os
import uuid
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from repro.database import Table
from repro.datasets.reading import Batched
from repro.errors import ReproError
from repro.features import devices, networks
from repro.features.registry import Feature, as_feature
from repro.fingerprint import fingerprint
from repro.images import shrink
from repro.sources import code_version
from repro.storage import cache_dir


class VectorsMissing(ReproError):
    """The cache has lost or damaged some vectors, which must be computed again."""


class VectorStore:
    """Computes one feature's raw vectors, and keeps them by content id.

    `options` go to the feature's function. `REPRO_DINOV2` or `REPRO_SIGLIP` names another model.
    """

    def __init__(self, feature: Any, **options: Any) -> None:
        self.name, self.feature = as_feature(feature)
        self.side, self.is_network, self.options = self.feature.side, bool(self.feature.model), options
        self.takes_any_size, weights = self.feature.stages is not None, None
        if self.feature.model:
            networks.require()
            devices.device()  # A mistyped one must not pass just because all is in the cache.
            model = (
                options.get("model")
                or os.environ.get(f"REPRO_{self.name.partition('_')[0].upper()}")
                or self.feature.model
            )
            options["model"], weights = networks.identify(model)
            options["precision"] = devices.checked_precision(options.get("precision"))
        key = fingerprint((_identity(self.feature), self.side, self.feature.sparse, weights, options))
        self.is_lasting = key is not None
        self.table = Table(cache_dir() / "features" / f"{key or uuid.uuid4().hex}.sqlite")
        if not self.is_lasting:
            weakref.finalize(self, Path.unlink, self.table.file, missing_ok=True)

    def compute(self, image: np.ndarray) -> Any:
        """The picture's raw vector, as a matrix of one row."""
        return self._row(
            self.feature.compute(image if self.takes_any_size else shrink(image, self.side), **self.options)
        )

    def batched(self) -> Batched | None:
        """`compute` in two stages, if it runs on a GPU."""
        if self.feature.stages is None or not devices.takes_batches():
            return None
        stages = self.feature.stages(**self.options)
        return Batched(stages.prepare, lambda prepared: [*map(self._row, stages.in_batches(prepared))])

    def text_vector(self, words: str) -> np.ndarray:
        """A vector whose product with a picture's says how well it matches the words."""
        if self.feature.text is None:
            raise ReproError(f"The {self.name} features cannot search by words. Use siglip.")
        return self.feature.text(words, **self.options)

    def holds(self, ids: Iterable[str]) -> set[str]:
        """Those of `ids` whose vectors are stored."""
        return self.table.holds(ids)

    def add(self, values: Iterable[tuple[str, Any]]) -> None:
        """Store pairs of id and vector, all or none."""
        self.table.add((id_, _encoded(vector)) for id_, vector in values)

    def rows(self, ids: Sequence[str]) -> Any:
        """The raw vectors of `ids`, as a matrix."""
        found = self.table.get(ids)
        if len(found) < len(set(ids)):
            raise VectorsMissing(f"The cache {self.table.file} keeps losing vectors.")
        if not self.feature.sparse:
            self.check_lengths(
                len(blob) // np.dtype(self.feature.kept_as).itemsize for blob in found.values()
            )
            return np.frombuffer(bytearray().join(found[id_] for id_ in ids), self.feature.kept_as).reshape(
                len(ids), -1
            )
        words = [np.frombuffer(found[id_], np.int32) for id_ in ids]
        halves = [row[1:].reshape(2, -1) for row in words]
        columns, values = np.hstack(halves)
        starts = np.cumsum([0, *(half.shape[1] for half in halves)], dtype=np.int32)
        return sparse.csr_array((values.view(np.float32), columns, starts), shape=(len(ids), words[0][0]))

    def check_lengths(self, lengths: Iterable[int]) -> None:
        """Raise an error unless all are the same."""
        if len(seen := sorted(set(lengths))) > 1:
            raise ReproError(f"The feature {self.name} gave vectors of {seen[0]} and of {seen[1]} numbers.")

    def _row(self, found: Any) -> Any:
        try:
            vector = np.asarray(
                found.detach().cpu().float() if hasattr(found, "detach") else found, np.float32
            )
        except (TypeError, ValueError) as error:
            raise ReproError(f"The feature {self.name} must return a vector of numbers ({error}).") from None
        if not vector.size or not np.isfinite(vector).all():
            raise ReproError(f"The feature {self.name} must return finite numbers, not {found!r:.80}.")
        return (
            sparse.csr_array(vector.reshape(1, -1))
            if self.feature.sparse
            else vector.reshape(1, -1).astype(self.feature.kept_as)
        )


def _identity(feature: Feature) -> Any:
    # A built-in feature keeps its key when the package is upgraded under a running search.
    home = getattr(feature.compute, "__module__", "")
    if home.startswith("repro."):
        return feature.compute.__name__, code_version(home, "repro.images").digest
    return feature.compute, code_version("repro.images").digest


def _encoded(vector: Any) -> bytes:
    """The values, after the length and the columns if the vector is sparse."""
    if not sparse.issparse(vector):
        return vector.tobytes()
    return np.append(vector.shape[1], vector.indices).astype(np.int32).tobytes() + vector.data.tobytes()
