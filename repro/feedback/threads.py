"""Share a compiled loop over rows among the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba

BLOCK = 256
WORTH_THREADS = 2**18


def over_rows(loop: Callable[..., None], n_rows: int, n_labels: int, *arguments: Any) -> None:
    """Call `loop(first_row, end_row, *arguments)` on parts that begin on a multiple of `BLOCK`.

    Plain threads, because Numba's own pool may abort the process when two searches use it at once.
    """
    if n_rows * n_labels < WORTH_THREADS:
        loop(0, n_rows, *arguments)
        return
    n_threads = numba.config.NUMBA_NUM_THREADS
    step = -(-n_rows // (n_threads * BLOCK)) * BLOCK
    with ThreadPoolExecutor(n_threads) as threads:
        list(threads.map(lambda row: loop(row, min(row + step, n_rows), *arguments), range(0, n_rows, step)))
