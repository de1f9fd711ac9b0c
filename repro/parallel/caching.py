"""Keep each task's result, so that a run resumes and repeats nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import joblib

from repro import storage
from repro.fingerprint import fingerprint
from repro.parallel.mapping import parallel_map
from repro.parallel.threads import on_one_thread


def cached_map[T](
    function: Callable[..., T],
    tasks: Sequence[Mapping[str, Any]],
    description: str | None = None,
    shared: Mapping[str, Any] | None = None,
) -> Iterator[T]:
    """Like `parallel_map`, but each result is stored as it arrives, and none is computed twice.

    A result's key is the `fingerprint` of the function and its arguments. One without a key is not stored.
    """
    common = fingerprint((function, shared))
    keys = {id(value): value for task in tasks for value in task.values()}
    keys = {identity: fingerprint(value) for identity, value in keys.items()}
    files = []
    for task in tasks:
        own = {name: keys[id(value)] for name, value in task.items()}
        is_keyed = common and None not in own.values()
        files.append(storage.cache_dir() / "results" / f"{common}" / joblib.hash(own) if is_keyed else None)
    stored = [bool(file and file.is_file()) for file in files]
    missing = [task for task, found in zip(tasks, stored, strict=True) if not found]
    fresh = parallel_map(function, missing, description, shared)
    for task, file, found in zip(tasks, files, stored, strict=True):
        result = storage.load(file) if file and found else None
        if result is None:
            result = on_one_thread(partial(function, **task), **shared or {}) if found else next(fresh)
            if file:
                storage.save(file, result)
        yield result
    next(fresh, None)  # Lets the pool and its progress bar finish.
