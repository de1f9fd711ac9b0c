"""Call a function for each of many tasks on the workers, and yield the results in order."""

import pickle
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
from joblib.externals.loky import process_executor
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from repro import by_value
from repro.errors import ReproError
from repro.parallel.choice import chosen_workers, connect
from repro.parallel.threads import on_one_thread

# joblib takes Ctrl+C for a programmer's waste of results.
warnings.filterwarnings("ignore", ".*adjusting the input task iterator", module="joblib")


def parallel_map[T](
    function: Callable[..., T],
    tasks: Sequence[Mapping[str, Any]],
    description: str | None = None,
    shared: Mapping[str, Any] | None = None,
    threads: bool = False,
) -> Iterator[T]:
    """Yield `function(**task, **shared)` for each task, in order, under a progress bar if it is described.

    The `shared` values, which are data and not code, reach each worker once: memory-mapped locally, and
    broadcast on a cluster. With `threads`, local workers are threads of this process.
    """
    if not tasks:
        return
    (jobs, scheduler), shared = chosen_workers(), dict(shared or {})
    jobs = 1 if len(tasks) == 1 else joblib.effective_n_jobs(jobs)
    calls: Any = (partial(function, **task) for task in tasks)
    if threads and not scheduler:
        # The limit is the whole process's, so one thread must not lift it while another works. Unlike
        # joblib's threads, these are waited for after Ctrl+C: Python aborts if it ends while one is in torch.
        with ThreadpoolController().limit(limits=1), ThreadPoolExecutor(jobs) as executor:
            results = _in_order(
                executor, (partial(on_one_thread, call, **shared) for call in calls), 2 * jobs
            )
            yield from _watched((result for result, _ in results), len(tasks), description)
        return
    if scheduler or jobs > 1:
        try:
            by_value.dumps(
                [function, *(value for task in tasks for value in task.values() if _is_code(value))]
            )
            calls = (partial(_unpack_and_call, by_value.dumps(call)) for call in calls)
        except (pickle.PicklingError, TypeError, RuntimeError) as error:
            print(
                f"Using this process alone, since workers cannot be sent the work: {error}", file=sys.stderr
            )
            jobs, scheduler = 1, None
    # Binding the task keeps joblib from parking it on one Dask worker, where it would die with that worker.
    delayed = (joblib.delayed(partial(on_one_thread, call))(**shared) for call in calls)
    with _pool(jobs, scheduler, list(shared.values())) as pool:
        yield from _watched(pool(delayed), len(tasks), description)


def map_ahead[T](
    function: Callable[..., T], tasks: Sequence[Mapping[str, Any]], most: int, description: str | None = None
) -> Iterator[list[T]]:
    """Like `parallel_map`, for large results whose reader may be slower than the local workers.

    Each list holds the next results that are ready, at least one and at `most` so many. The workers run only
    so far ahead of the reader that the waiting results take little room.
    """
    if len(tasks) <= 2:  # Starting workers would take longer.
        yield [function(**task) for task in tasks]
        return
    jobs = min(joblib.effective_n_jobs(chosen_workers()[0]), len(tasks))
    with TemporaryDirectory(prefix="repro-") as folder:
        pool = process_executor.ProcessPoolExecutor(jobs, env={"OMP_NUM_THREADS": "1"})
        # A pipe would carry the results at a fraction of a file's speed.
        calls = (partial(_into_file, Path(folder, str(i)), function, task) for i, task in enumerate(tasks))
        try:
            group: list[T] = []
            for file, next_is_ready in _watched(
                _in_order(pool, calls, most + 2 * jobs), len(tasks), description
            ):
                group.append(pickle.loads(file.read_bytes()))
                file.unlink()
                if len(group) == most or not next_is_ready:
                    yield group
                    group = []
        finally:
            pool.shutdown(kill_workers=True)


def _in_order[T](
    executor: Executor, calls: Iterator[Callable[[], T]], ahead: int
) -> Iterator[tuple[T, bool]]:
    """Each call's result, and whether the next is ready. Only so many are `ahead` of the reader."""
    futures = map(executor.submit, calls)
    waiting: deque[Future] = deque(islice(futures, ahead))
    while waiting:
        result = waiting.popleft().result()
        waiting.extend(islice(futures, 1))
        yield result, bool(waiting) and waiting[0].done()


def _watched[T](results: Iterator[T], count: int, description: str | None) -> Iterator[T]:
    try:
        # Even a hidden bar starts a helper process, for its lock.
        yield from results if description is None else tqdm(results, description, count, delay=2)
    except process_executor.TerminatedWorkerError:
        raise ReproError("A worker was killed, perhaps for lack of memory. Running again resumes.") from None


def _into_file(file: Path, function: Callable[..., Any], task: Mapping[str, Any]) -> Path:
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize  # Importing torch is no leak.
    with file.open("wb") as stream:
        pickle.dump(function(**task), stream, protocol=5)
    return file


def _is_code(value: Any) -> bool:
    return not isinstance(value, list | int | str)  # Lists carry the data, which is large and always travels.


@contextmanager
def _pool(jobs: int, scheduler: str | None, shared: list[Any]) -> Iterator[joblib.Parallel]:
    if scheduler is not None:
        with connect(scheduler) as client:
            with joblib.parallel_config("dask", client=client, scatter=shared):
                pool = joblib.Parallel(-1, return_as="generator")
            yield pool
    else:
        yield joblib.Parallel(jobs, return_as="generator")


def _unpack_and_call(packed: bytes, /, **shared: Any) -> Any:
    # joblib takes 300 MB of growth for a leak and replaces the worker, which then prepares its pool anew.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    call = pickle.loads(packed)  # This may load libraries, whose threads must be limited too.
    return on_one_thread(call, **shared)
