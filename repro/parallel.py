"""Map a function over items with joblib, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from repro.errors import ReproError

T = TypeVar("T")

CONNECT_SECONDS = 5

_workers: ContextVar[tuple[int, str | None]] = ContextVar("workers", default=(-1, None))


@contextmanager
def workers(jobs: int = -1, scheduler: str | None = None) -> Iterator[None]:
    """Within the block, use `jobs` processes (-1: every core), or the Dask cluster at `scheduler`."""
    token = _workers.set((jobs, scheduler))
    try:
        yield
    finally:
        _workers.reset(token)


def connect(scheduler: str) -> Any:
    """A Dask client with at least one worker behind it."""
    try:
        from distributed import Client
    except ImportError as error:
        raise ReproError('A scheduler needs Dask. In the checkout, run: pip install ".[cluster]"') from error
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ReproError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise ReproError(f"The Dask scheduler at {scheduler} has no workers.") from error
    return client


def parallel_map(
    function: Callable[..., T],
    items: Sequence[Any],
    description: str | None,
    shared: Mapping[str, Any] | None = None,
) -> Iterator[T]:
    """Yield `function(item, **shared)` for each item, in order, under a progress bar if it is described.

    The `shared` values reach each worker once: memory-mapped locally, broadcast on a cluster.
    """
    if not items:
        return
    shared = dict(shared or {})
    # Binding the item keeps joblib from parking it on one Dask worker, where it would die with that worker.
    tasks = (delayed(partial(_on_one_thread, function, item))(**shared) for item in items)
    with _pool(len(items), list(shared.values())) as pool:
        yield from tqdm(pool(tasks), desc=description, total=len(items), disable=description is None)


@contextmanager
def _pool(n_items: int, shared: list[Any]) -> Iterator[Parallel]:
    jobs, scheduler = _workers.get()
    if scheduler is None:
        yield Parallel(jobs if n_items > 1 else 1, return_as="generator")
        return
    with connect(scheduler) as client:
        with parallel_config("dask", client=client, scatter=shared):
            pool = Parallel(-1, return_as="generator")
        yield pool


def _on_one_thread(function: Callable[..., T], item: Any, /, **shared: Any) -> T:
    # BLAS rounds differently on different thread counts, and the numbers must not depend on `jobs`.
    with threadpool_limits(1):
        return function(item, **shared)
