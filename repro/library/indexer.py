"""A folder that is being indexed, and the gallery of what is ready."""

from pathlib import Path

from repro.datasets.folder import Folder
from repro.features.store import VectorStore
from repro.library.background import BackgroundIndexing
from repro.library.gallery import Gallery, open_folder
from repro.library.indexing import default_features, index_folder

GROWTH = 1.5
"""A gallery is rebuilt once it would be this much larger, which keeps all rebuilds linear in the folder."""


def indexed(root: Path, features: str | None = None) -> Gallery:
    """The folder, brought up to date."""
    store, folder = VectorStore(features or default_features()), Folder(root)
    index_folder(folder, store)
    return Gallery.of(folder, store)


class Indexer:
    """Indexes the folder at once, or in the background if `wait` is False."""

    def __init__(self, place: str, store: VectorStore, wait: bool) -> None:
        self.place, self.folder, self.store = place, open_folder(place), store
        self.job: BackgroundIndexing | None = None
        if wait:
            index_folder(self.folder, store)
        elif pending := self.folder.pending(store.table.keys()):
            self.job = BackgroundIndexing(self.folder.root, store.name, len(pending))
        else:
            self.folder.check()
        self._gallery = self._ready_part(whole=self.job is None)
        self._notes = self.folder.notes()
        self._taken = 0
        self.complete = self.job is None

    def gallery(self) -> Gallery | None:
        """The pictures that are ready: the same object until there are enough new ones."""
        if self.job and not self.complete:
            finished, done = not self.job.running, self.job.progress.done
            if finished or done - self._taken > (GROWTH - 1) * len(self._gallery or ()):
                self.folder.refresh()
                self._gallery = self._ready_part(whole=finished and not self.job.error)
                self._notes = self.job.notes or self.folder.notes()
                self._taken, self.complete = done, finished
        return self._gallery

    def renewed(self) -> "Indexer":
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

    def _ready_part(self, whole: bool) -> Gallery | None:
        ready = None if whole else self.store.table.keys()
        ids = (record.id for record in self.folder.records.values() if record.id)
        if not any(ready is None or id_ in ready for id_ in ids):
            return None
        return Gallery.of(self.folder, self.store, ready)
