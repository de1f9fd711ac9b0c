"""Map a function over tasks with joblib, on this machine's cores or on a Dask cluster."""

from repro.parallel.caching import cached_map
from repro.parallel.choice import connect, on_cluster, use_workers, workers
from repro.parallel.mapping import map_ahead, parallel_map
from repro.parallel.threads import thread_count

__all__ = [
    "cached_map",
    "connect",
    "map_ahead",
    "on_cluster",
    "parallel_map",
    "thread_count",
    "use_workers",
    "workers",
]
