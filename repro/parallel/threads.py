"""How many threads a single computation uses."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController


def thread_count() -> int:
    """How many threads one computation may use: as many as BLAS, and so one inside a worker."""
    pools = _thread_pools(len(sys.modules)).lib_controllers
    return (
        min((pool.num_threads for pool in pools if pool.user_api == "blas"), default=0) or joblib.cpu_count()
    )


def on_one_thread[T](call: Callable[..., T], /, **shared: Any) -> T:
    """BLAS rounds differently on different thread counts, and the numbers must not depend on `jobs`."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        return call(**shared)


@lru_cache(maxsize=1)
def _thread_pools(_modules_loaded: int) -> ThreadpoolController:
    return ThreadpoolController()
