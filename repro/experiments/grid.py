"""Run an experiment's cells in parallel, storing each raw result as it arrives."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import joblib

from repro.parallel import parallel_map
from repro.storage import atomic, cache_dir, code_version

T = TypeVar("T")


def run_grid(
    function: Callable[..., T],
    cells: Sequence[Mapping[str, Any]],
    description: str,
    shared: Mapping[str, Any] | None = None,
) -> list[T]:
    """Return `function(**cell, **shared)` for each cell, computing only those that are not stored.

    A result's key covers the cell, the `shared` data and the code of the function's module with all that
    it imports. Cells carry their own seeds, so neither order nor the number of jobs changes a result.
    """
    context = (function.__qualname__, code_version(function.__module__), joblib.hash(shared, "sha1", True))
    folder = cache_dir() / "results" / joblib.hash(repr(context))
    files = [folder / f"{joblib.hash(dict(cell))}.joblib" for cell in cells]
    missing = {file: cell for file, cell in zip(files, cells, strict=True) if not file.is_file()}
    results = parallel_map(partial(_run_cell, function), list(missing.values()), description, shared)
    for result, file in zip(results, missing, strict=True):
        with atomic(file) as scratch:
            joblib.dump(result, scratch)
    return [joblib.load(file) for file in files]


def _run_cell(function: Callable[..., T], cell: Mapping[str, Any], /, **shared: Any) -> T:
    return function(**cell, **shared)
