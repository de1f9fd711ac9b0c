"""Where work goes: to so many processes on this machine, or to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from repro.errors import ReproError

CONNECT_SECONDS = 5

_default: tuple[int, str | None] = (-1, None)
_workers: ContextVar[tuple[int, str | None]] = ContextVar("workers")


@contextmanager
def workers(jobs: int = -1, scheduler: str | None = None) -> Iterator[None]:
    """A `with` block that chooses where features and experiments are computed.

    Args:
        jobs: How many processes; -1 uses every core.
        scheduler: The address of a Dask cluster, to use in their place.

    Examples:
        >>> from repro.parallel import parallel_map
        >>> with workers(1):
        ...     list(parallel_map(round, [{"number": 1.2}, {"number": 3.8}]))
        [1, 4]
    """
    token = _workers.set(_checked(jobs, scheduler))
    try:
        yield
    finally:
        _workers.reset(token)


def use_workers(jobs: int = -1, scheduler: str | None = None) -> None:
    """Like `workers`, but from now on, as a notebook needs."""
    global _default
    _default = _checked(jobs, scheduler)


def chosen_workers() -> tuple[int, str | None]:
    """The `jobs` and the `scheduler` that are in force."""
    return _workers.get(_default)


def on_cluster() -> bool:
    """Whether work goes to a Dask cluster."""
    return chosen_workers()[1] is not None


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


def _checked(jobs: int, scheduler: str | None) -> tuple[int, str | None]:
    if isinstance(jobs, bool) or not isinstance(jobs, int) or jobs == 0:
        raise ReproError(f"jobs must be a number of processes, or -1 for every core, not {jobs!r}.")
    return jobs, scheduler
