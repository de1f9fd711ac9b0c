"""Share the rows of one update among threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

from repro.parallel import thread_count

CELLS_PER_PART = 2**19  # Its temporary arrays stay in the processor's cache.
CELLS_PER_THREAD = 2**15  # Less work takes no longer than waking a thread does.


def in_parts(work: Callable[[slice], None], rows: int, labels: int) -> None:
    """Call `work` on slices that cover `rows` rows, each of which costs in proportion to `labels`."""
    threads = rows * labels // CELLS_PER_THREAD
    threads = min(threads, thread_count()) if threads > 1 else 1
    size = max(1, min(-(-rows // threads), max(CELLS_PER_PART // max(labels, 1), 1024)))
    parts = iter([slice(start, min(start + size, rows)) for start in range(0, rows, size)])

    def take_parts() -> None:
        for part in parts:
            work(part)

    helpers = [_helpers(os.getpid()).submit(take_parts) for _ in range(threads - 1)]
    try:
        take_parts()
    finally:
        list(parts)  # After Ctrl+C the helpers must take no more, and none may write after the return.
        wait([helper for helper in helpers if not helper.cancel()])
    for helper in helpers:
        helper.cancelled() or helper.result()


@cache
def _helpers(_process: int) -> ThreadPoolExecutor:
    """Starting threads anew would cost a tenth of a round. A forked process inherits none."""
    return ThreadPoolExecutor()
