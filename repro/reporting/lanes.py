"""Run notebooks in their order, but several at a time: each lane takes the next one when it is free."""

import signal
import threading
from collections.abc import Callable, Container, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext, suppress
from pathlib import Path

from jupyter_core.utils import run_sync

from repro.reporting.kernel import OwnKernel, own_kernel


def in_lanes(
    run: Callable[[Path, OwnKernel], None],
    notebooks: Sequence[Path],
    lanes: int,
    sharing: Container[Path],
    waiting: Container[Path],
) -> None:
    """Call `run` for each notebook. The first error, or Ctrl+C, interrupts the other lanes and is raised.

    Those in `sharing` take turns in their lane's kernel, and any other gets a new one. Those in `waiting`
    start only when all before them have ended.
    """
    queue, ended = enumerate(notebooks), [threading.Event() for _ in notebooks]
    busy: dict[int, OwnKernel] = {}
    errors: list[BaseException] = []

    def lane() -> None:
        with own_kernel() as shared:
            for number, notebook in queue:
                for earlier in ended[:number] if notebook in waiting else ():
                    earlier.wait()
                try:
                    if not errors:
                        with nullcontext(shared) if notebook in sharing else own_kernel() as busy[number]:
                            run(notebook, busy[number])
                except BaseException as error:
                    errors.append(error)
                finally:
                    busy.pop(number, None)
                    ended[number].set()

    with ThreadPoolExecutor(lanes) as threads:
        started = [threads.submit(lane) for _ in range(lanes)]
        while not all(each.done() for each in started):
            try:
                wait(started, 1)
            except (KeyboardInterrupt, SystemExit) as error:
                errors.append(error)
            for kernel in [*busy.values()] if errors else ():  # Again and again: an idle one ignores it.
                with suppress(RuntimeError):  # It has not started yet, or has just ended.
                    run_sync(kernel.signal_kernel)(signal.SIGINT)
    if errors:
        raise errors[0]
    for each in started:
        each.result()
