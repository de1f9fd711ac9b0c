"""The one path by which pictures are indexed: each is hashed, decoded once, and given to the stores."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from repro.datasets.collection import Source, content_id, read_source
from repro.images import UnreadableImage
from repro.parallel import map_ahead, on_cluster, parallel_map

READ_SIDE = 320
"""Pictures are decoded at this long side, unless a store asks for more."""

BATCH = 128
_TASK_BYTES = 32_000_000
_GPU_TASKS = 24  # The pictures of at most so many wait for the GPU together, and are sorted into batches.


class FileRecord(NamedTuple):
    """What is known about one file: its id if it is a picture, else why it is none."""

    stamp: str  # changes whenever the file does; empty if it must be looked at again next time
    id: str | None = None
    reason: str | None = None


_Read = tuple[list[FileRecord], dict[str, list[Any]]]
"""A record for each picture, and by id what each store has computed."""


class Batched(NamedTuple):
    """A computation in two stages."""

    prepare: Callable[[np.ndarray], Any]  # of one picture, in a worker
    finish: Callable[[list[Any]], list[Any]]  # of many prepared ones, in the main process


class Store(Protocol):
    """Something that is computed from each picture, and kept under the picture's id."""

    @property
    def side(self) -> int: ...

    @property
    def is_network(self) -> bool: ...

    @property
    def takes_any_size(self) -> bool: ...

    def compute(self, image: np.ndarray) -> Any: ...

    def batched(self) -> Batched | None: ...

    def holds(self, ids: Iterable[str]) -> set[str]: ...

    def add(self, values: Iterable[tuple[str, Any]]) -> None: ...


def read_pictures(
    pictures: Sequence[tuple[Source, str | None]], stores: Sequence[Store], description: str | None = None
) -> Iterator[list[FileRecord]]:
    """Fill the stores, and yield a record for each picture, in order and in batches.

    A picture is a file, or an array with its id. Content that the first store holds already is not decoded.
    All that was done before a yield survives a kill.
    """
    batched = stores[0].batched() if stores and pictures and not on_cluster() else None
    computes = [store.compute for store in stores]
    common = {"stores": tuple(stores), "sees_cache": not on_cluster()}
    results: Iterator[_Read]
    if batched:
        common["computes"] = (batched.prepare, *computes[1:])
        tasks = [{"pictures": batch, **common} for batch in _batches(pictures, BATCH // 2)]
        results = (_finished(group, batched) for group in map_ahead(_read, tasks, _GPU_TASKS, description))
    else:
        # A network runs outside the interpreter's lock, and a copy per process would fill the memory.
        network, common["computes"] = any(store.is_network for store in stores), tuple(computes)
        tasks = [{"pictures": batch, **common} for batch in _batches(pictures, 6 if network else BATCH)]
        results = parallel_map(_read, tasks, description, threads=network)
    for records, values in results:
        # The first store, which marks the pictures as done, goes last.
        for number, store in reversed(list(enumerate(stores))):
            store.add((id_, found[number]) for id_, found in values.items())
        yield records


def stamp(status: os.stat_result) -> str:
    """What tells that a file has changed."""
    # The change time also catches an edit that keeps the size and restores the modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def identify(path: Path) -> FileRecord:
    """Hash a file."""
    try:
        return FileRecord(stamp(path.stat()), content_id(path))
    except OSError as error:
        return failure(error)


def failure(error: OSError) -> FileRecord:
    """The record of a file that could not be opened, this time."""
    return FileRecord("", reason=(error.strerror or str(error)).lower())


def _batches(pictures: Sequence[tuple[Source, Any]], most: int) -> list[list[Any]]:
    """Large enough to hide a task's cost, and small enough that a killed run loses seconds."""
    batches: list[list[Any]] = []
    size = 0
    for source, id_ in pictures:
        if not batches or len(batches[-1]) == most or size > _TASK_BYTES:
            batches.append([])
            size = 0
        batches[-1].append((source, id_))
        try:
            size += source.stat().st_size if isinstance(source, Path) else source.nbytes
        except OSError:
            continue
    return batches


def _read(
    pictures: list[tuple[Source, str | None]],
    stores: Sequence[Store],
    computes: Sequence[Callable[[np.ndarray], Any]],
    sees_cache: bool,
) -> _Read:
    records = [
        identify(source) if isinstance(source, Path) else FileRecord("", id_) for source, id_ in pictures
    ]
    known = stores[0].holds(record.id for record in records if record.id) if stores and sees_cache else ()
    side, values = max((store.side for store in stores), default=READ_SIDE), {}
    for number, ((source, _), record) in enumerate(zip(pictures, records, strict=True)):
        if record.id and record.id not in known:
            records[number], image = _decode(source, record, side, bool(stores) and stores[0].takes_any_size)
            if image is not None:
                values[record.id] = [compute(image) for compute in computes]
    return records, values


def _finished(results: list[_Read], batched: Batched) -> _Read:
    values = {id_: found for _, some in results for id_, found in some.items()}
    for found, value in zip(
        values.values(), batched.finish([found[0] for found in values.values()]), strict=True
    ):
        found[0] = value
    return [record for records, _ in results for record in records], values


def _decode(
    source: Source, record: FileRecord, side: int, roughly: bool
) -> tuple[FileRecord, np.ndarray | None]:
    try:
        image = read_source(source, side, roughly)
        # Otherwise the cache would hold this picture for good under another one's id.
        if isinstance(source, Path) and stamp(source.stat()) != record.stamp:
            return FileRecord("", reason="it changed while it was being read"), None
    except UnreadableImage as error:
        passing = isinstance(error.__cause__, MemoryError) or getattr(error.__cause__, "errno", None)
        return FileRecord("" if passing else record.stamp, reason=error.reason), None
    except OSError as error:
        return failure(error), None
    return record, image
