"""Index in another process, so that a kernel stays free to answer clicks."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from repro.datasets.folder import Folder
from repro.errors import ReproError, worded
from repro.features.store import VectorStore
from repro.library.indexing import Progress, index_steps


class BackgroundIndexing:
    """Starts at once. If this process dies, the other ends at its next report, which nobody reads."""

    def __init__(self, root: Path, features: str, total: int, first: list[str]) -> None:
        self.progress = Progress(0, total)
        self.notes: list[str] | None = None
        self.error: str | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-c", f"import {__name__} as job; job.main()", root, features, *first],
            env=os.environ | {"PYTHONSAFEPATH": "1"},  # Neither it nor its workers import from this folder.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Interrupting a cell must not end it.
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def running(self) -> bool:
        """False once it has finished, failed or been stopped."""
        return self._listener.is_alive()

    def stop(self) -> None:
        """End it. What it has indexed is kept."""
        self._process.terminate()

    def _listen(self) -> None:
        with self._process as process:
            for line in process.stdout or ():
                kind, _, value = line.partition(b" ")
                if kind == b"progress":
                    self.progress = Progress(*json.loads(value))
                elif kind == b"notes":
                    self.notes = json.loads(value)
                elif kind == b"error":
                    self.error = json.loads(value)
        if process.returncode and not self.error:
            self.error = f"Indexing stopped with status {process.returncode}. `repro index` shows why."


def main() -> None:
    """The other process: `ROOT FEATURES [FIRST FILE]...`, with a line of JSON per report."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # An orderly exit also ends the workers.
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        folder = Folder(Path(sys.argv[1]))
        for progress in index_steps(folder, VectorStore(sys.argv[2]), set(sys.argv[3:])):
            print("progress", json.dumps(progress), flush=True)
        print("notes", json.dumps(folder.notes()), flush=True)
        folder.check()
    except (ReproError, OSError, MemoryError) as error:
        print("error", json.dumps(worded(error)), flush=True)
