"""What a benchmark is: a function marked with `@case` that yields rows, us beside a peer or a limit."""

import ctypes
import gc
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    """The best wall time of several calls, and how far one call raised this process's memory."""

    seconds: float
    peak_mb: float | None = None


@dataclass(frozen=True)
class Row:
    """One line of the table."""

    work: str
    ours: Timing | None = None
    peer_name: str = ""
    peer: Timing | None = None
    note: str = ""


CASES: dict[str, Callable[[], Iterator[Row]]] = {}


def case(function: Callable[[], Iterator[Row]]) -> Callable[[], Iterator[Row]]:
    """Register a benchmark under its function's name."""
    CASES[function.__name__] = function
    return function


def measure(work: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> Timing:
    """Time `work`. Peak memory comes from Linux's own high-water mark, so it covers compiled peers too."""
    if warm_up:
        work()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_mb("VmRSS")
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return Timing(min(times), max(0.0, _status_mb("VmHWM") - before))


def once(work: Callable[[], object]) -> Timing:
    """The time of one call, for work whose memory lies in other processes."""
    start = time.perf_counter()
    work()
    return Timing(time.perf_counter() - start)


def in_turns(
    work: str,
    ours: Callable[[], object],
    peers: dict[str, Callable[[], object]],
    turns: int,
    note: str = "",
    calls: int = 1,
) -> Row:
    """Us beside the fastest of the peers. They take turns, so that a busy machine slows all alike."""

    def best_of(each: Callable[[], object]) -> float:
        time.sleep(0.2)  # The threads of a BLAS spin for a while after their work.
        return min(once(each).seconds for _ in range(calls))

    seconds = [[best_of(each) for each in (ours, *peers.values())] for _ in range(turns)]
    our_best, *bests = (Timing(min(each)) for each in zip(*seconds, strict=True))
    name, best = min(zip(peers, bests, strict=True), key=lambda pair: pair[1].seconds)
    return Row(work, our_best, name, best, note)


def _status_mb(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024
