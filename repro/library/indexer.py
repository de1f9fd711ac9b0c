"""A folder that is being indexed, and the gallery of what is ready."""

from repro.features.store import VectorStore
from repro.library.background import BackgroundIndexing
from repro.library.gallery import Gallery, open_folder
from repro.library.indexing import index_folder

GROWTH = 1.5
"""A gallery is rebuilt once it would be this much larger, which keeps all rebuilds linear in the folder."""


class Indexer:
    """Indexes the folder at once, or in the background if `wait` is False."""

    def __init__(self, place: str, store: VectorStore, wait: bool) -> None:
        self.folder, self.store = open_folder(place), store
        self.job: BackgroundIndexing | None = None
        if wait:
            index_folder(self.folder, store)
        elif pending := self.folder.pending(store.table.keys()):
            self.job = BackgroundIndexing(self.folder.root, store.name, len(pending))
        else:
            self.folder.check()
        self._gallery = Gallery.of(self.folder, store)
        self._notes = self.folder.notes()
        self._taken = 0
        self.complete = self.job is None

    def gallery(self) -> Gallery | None:
        """The pictures that are ready: the same object until there are enough new ones."""
        if self.job and not self.complete:
            finished, done = not self.job.running, self.job.progress.done
            if finished or done - self._taken > (GROWTH - 1) * len(self._gallery or ()):
                self.folder.refresh()
                self._gallery = Gallery.of(self.folder, self.store)
                self._notes = self.job.notes or self.folder.notes()
                self._taken, self.complete = done, finished
        return self._gallery

    def notes(self) -> list[str]:
        """What was left out of the folder so far, and why."""
        return self._notes

    def close(self) -> None:
        """Stop indexing. The next search on this folder goes on from here."""
        if self.job:
            self.job.stop()
