"""Whole profiles, from an empty cache and again."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.harness import Row, Timing, case


def timed_run(profile: str, folder: Path) -> Timing:
    """Wall time, and the greatest memory of the command with its kernels and workers together."""
    command = [sys.executable, "-m", "repro", "reproduce", "--profile", profile, "--out", str(folder / "out")]
    variables = os.environ | {"REPRO_CACHE": str(folder / "cache")}
    start, peak = time.perf_counter(), 0
    with (
        (folder / "log").open("w") as log,
        psutil.Popen(command, env=variables, stdout=log, stderr=log) as run,
    ):
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_full_info().pss for p in [run, *run.children(recursive=True)]))
            time.sleep(0.5)
    if run.returncode:
        raise subprocess.SubprocessError((folder / "log").read_text()[-2000:])
    return Timing(time.perf_counter() - start, peak / 2**20)


@case
def demo() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for cache in ("from an empty cache", "again"):
            yield Row(f"The `demo` profile, {cache}", timed_run("demo", Path(folder)))
