"""Bring a folder's vectors and thumbnails up to date, and tell how far that has got."""

import sys
import time
from collections.abc import Container, Iterator
from typing import NamedTuple

from tqdm.auto import tqdm

from repro.datasets.folder import Folder, printable
from repro.features import devices, networks
from repro.features.store import VectorStore
from repro.library.thumbnails import ThumbnailStore

_SECONDS_TO_ESTIMATE = 2


class Progress(NamedTuple):
    """How many of the new files are done, and how long the others will take once that is known."""

    done: int
    total: int
    left: str | None = None


def default_features() -> str:
    """The best features that this installation has."""
    return "dinov2_regions" if networks.installed() else "classic"


def index_steps(folder: Folder, store: VectorStore, first: Container[str] = ()) -> Iterator[Progress]:
    """Index what is new in the folder. All that was done before each yield survives a kill."""
    names = folder.pending(store.table.keys())
    if not names:
        return
    yield Progress(0, len(names))
    start = None
    for done in folder.read(names, [store, ThumbnailStore()], first=first):
        # The clock starts with the first result, to leave out starting the workers and loading a model.
        start = start or (time.monotonic(), done)
        elapsed, left = time.monotonic() - start[0], None
        if elapsed > _SECONDS_TO_ESTIMATE and done < len(names):
            left = duration(elapsed * (len(names) - done) / (done - start[1]))
        yield Progress(done, len(names), left)


def index_folder(folder: Folder, store: VectorStore, quietly: bool = False) -> None:
    """Index what is new, telling stderr the features, the progress, the time left and the skipped files.

    `quietly` leaves out the skipped files.
    """
    steps = index_steps(folder, store)
    if start := next(steps, None):
        files = f"{start.total:,} file{'s' * (start.total != 1)}"
        what = f"{files} of {printable(str(folder.root))} with the {store.name} features"
        what += f", on {devices.device()} in {store.options['precision']}" if store.is_network else ""
        print(f"Indexing {what}.", file=sys.stderr)
        estimated = False
        with tqdm(total=start.total, unit=" files", smoothing=0.1, mininterval=0.5) as bar:
            for progress in steps:
                bar.update(progress.done - bar.n)
                if progress.left and not estimated:
                    estimated = True
                    bar.write(f"About {progress.left} to go. Stopping loses nothing.", file=sys.stderr)
    folder.check() if quietly else folder.report()


def duration(seconds: float) -> str:
    """A time span, no more exact than an estimate deserves."""
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
