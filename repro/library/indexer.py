"""A folder that is being indexed, and the gallery of what is ready."""

import random
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from repro.datasets.folder import Folder
from repro.features.store import VectorStore
from repro.library.background import BackgroundIndexing
from repro.library.gallery import Gallery, open_folder
from repro.library.indexing import default_features, index_folder
from repro.library.thumbnails import ThumbnailStore
from repro.parallel import workers

FIRST_PICTURES = 12
GROWTH = 1.5
"""A gallery is rebuilt once it would be this much larger, which keeps all rebuilds linear in the folder."""

REBUILT_ASIDE = 4000
"""From so many pictures on, a rebuild takes seconds. The old gallery serves until a thread has the new."""


def indexed(root: Path, features: str | None = None) -> Gallery:
    """The folder, brought up to date."""
    store, folder = VectorStore(features or default_features()), Folder(root)
    index_folder(folder, store)
    return Gallery.of(folder, store)


class Indexer:
    """Indexes the folder at once, or in the background if `wait` is False.

    Loading a network takes seconds, and downloading it longer. So while a folder has no vectors, `first`
    names a few random pictures by id, which the user can already answer. They are indexed first.
    """

    def __init__(self, place: str, store: VectorStore, wait: bool) -> None:
        self.place, self.folder, self.store = place, open_folder(place), store
        self.job: BackgroundIndexing | None = None
        self._first_files: list[str] = []
        if wait:
            index_folder(self.folder, store)
        elif pending := self.folder.pending(ready := store.table.keys()):
            if not any(record.id in ready for record in self.folder.records.values()):
                self._first_files = random.Random(0).sample(pending, min(FIRST_PICTURES, len(pending)))
            self.job = BackgroundIndexing(self.folder.root, store.name, len(pending), self._first_files)
        else:
            self.folder.check()
        with workers(1):
            list(self.folder.read(self._first_files, [ThumbnailStore()]))
        self.first = {id_: name for name in self._first_files if (id_ := self.folder.records[name].id)}
        self._gallery = None if self._first_files else self._ready_part(whole=self.job is None)
        self._notes = self.folder.notes()
        self._taken = 0
        self._rebuilt: Future[Gallery | None] | None = None
        self._is_last_rebuild = False
        self.complete = self.job is None

    def gallery(self, prepare: Callable[[Gallery], None]) -> Gallery | None:
        """The pictures that are ready: the same object until there are enough new ones.

        A gallery that is built aside is first given to `prepare`, in that thread.
        """
        if self.job and not self.complete and not self._rebuilt:
            finished, done = not self.job.running, self.job.progress.done
            has_grown = done - self._taken > (GROWTH - 1) * len(self._gallery or ())
            if finished or (has_grown and done >= len(self._first_files)):
                self.folder.refresh()
                self._notes = self.job.notes or self.folder.notes()
                self._taken, self._is_last_rebuild = done, finished
                self._rebuilt = self._rebuild(finished and not self.job.error, prepare)
        if (rebuilt := self._rebuilt) and rebuilt.done():
            self._rebuilt = None  # If it has failed, the next call tries again.
            self._gallery, self.complete = rebuilt.result(), self._is_last_rebuild
        return self._gallery

    def renewed(self) -> Indexer:
        """This indexer or, if it has failed or the folder has changed since it finished, a new one."""
        if self.job and self.job.running:
            return self
        if not (self.job and self.job.error) and open_folder(self.place).stamps == self.folder.stamps:
            return self
        return Indexer(self.place, self.store, wait=False)

    def notes(self) -> list[str]:
        """What was left out of the folder so far, and why."""
        return self._notes

    def close(self) -> None:
        """Stop indexing. The next search on this folder goes on from here."""
        if self.job:
            self.job.stop()

    def _rebuild(self, whole: bool, prepare: Callable[[Gallery], None]) -> Future[Gallery | None]:
        rebuilt: Future[Gallery | None] = Future()
        is_aside = len(self._gallery or ()) >= REBUILT_ASIDE

        def build() -> None:
            try:
                if (gallery := self._ready_part(whole)) and is_aside:
                    _ = gallery.pool.manifold  # Or the next click would wait for it.
                    prepare(gallery)
                rebuilt.set_result(gallery)
            except Exception as error:
                rebuilt.set_exception(error)

        if is_aside:  # Unlike an executor's thread, it does not hold up the end of the program.
            threading.Thread(target=build, daemon=True).start()
        else:
            build()
        return rebuilt

    def _ready_part(self, whole: bool) -> Gallery | None:
        ready = None if whole else self.store.table.keys()
        ids = (record.id for record in self.folder.records.values() if record.id)
        if not any(ready is None or id_ in ready for id_ in ids):
            return None
        return Gallery.of(self.folder, self.store, ready)
