"""Index a folder in one pass: each new file is hashed, and decoded once for its vector and its thumbnail."""

import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tqdm.auto import tqdm

from repro.datasets.folder import Entry, Folder, decode, identify
from repro.features import deep
from repro.features.driver import map_with_store, task_size
from repro.features.store import READ_SIDE, Store
from repro.library import thumbnails

_SECONDS_TO_ESTIMATE = 2


class Progress(NamedTuple):
    """How many of the new files are done, and how long the others will take once that is known."""

    done: int
    total: int
    left: str | None = None


def default_features() -> str:
    """The best features that this installation has."""
    return "dinov2" if deep.installed() else "classic"


def index_steps(folder: Folder, store: Store) -> Iterator[Progress]:
    """Index what is new in the folder. All that was done before each yield survives a kill."""
    names = folder.pending(store.ids())
    if not names:
        return
    yield Progress(0, len(names))
    # In random order, the part done so far is a fair sample of the folder, and of the time it takes.
    # Unseeded, so that two processes on one folder share the work. No result depends on the order.
    random.Random().shuffle(names)
    done, first = 0, None
    for entries, vectors, small in map_with_store(_index, folder.tasks(names, task_size(store)), store, None):
        thumbnails.keep(small)
        store.add(vectors)
        folder.record(entries)
        done += len(entries)
        # The clock starts with the first result, to leave out starting the workers and loading a model.
        first = first or (time.monotonic(), done)
        elapsed, left = time.monotonic() - first[0], None
        if elapsed > _SECONDS_TO_ESTIMATE:
            left = duration(elapsed * (len(names) - done) / (done - first[1]))
        yield Progress(done, len(names), left)


def index_folder(folder: Folder, store: Store) -> None:
    """Index what is new, telling stderr the features, the progress, the time left and the skipped files."""
    steps = index_steps(folder, store)
    if start := next(steps, None):
        print(f"Indexing {start.total:,} files with the {store.name} features.", file=sys.stderr)
        estimated = False
        with tqdm(total=start.total, unit=" files", smoothing=0.1, mininterval=0.5) as bar:
            for progress in steps:
                bar.update(progress.done - bar.n)
                if progress.left and not estimated:
                    estimated = True
                    bar.write(f"About {progress.left} to go. Stopping loses nothing.", file=sys.stderr)
    folder.report()


def duration(seconds: float) -> str:
    """A time span, no more exact than an estimate deserves."""
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def _index(
    task: tuple[tuple[Path, list[str]], Store],
) -> tuple[list[tuple[str, Entry]], list[tuple[str, bytes]], list[tuple[str, bytes]]]:
    (root, names), store = task
    entries = {name: identify(root / name) for name in names}
    # A file that was renamed, moved or copied needs no decoding.
    known = store.holds(entry.id for entry in entries.values() if entry.id)
    vectors, small = [], []
    for name, entry in entries.items():
        if entry.id is None or entry.id in known:
            continue
        entries[name], image = decode(root / name, entry, READ_SIDE)
        if image is not None:
            vectors.append((entry.id, store.pack(image)))
            if thumbnails.worth_keeping(image):
                small.append((entry.id, thumbnails.jpeg(image)))
    return list(entries.items()), vectors, small
