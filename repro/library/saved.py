"""A saved search on disk: a folder with its log, and small copies of its pictures."""

import os
import shutil
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from filelock import FileLock

from repro.datasets import DATASETS
from repro.errors import ReproError
from repro.feedback.evidence import Point
from repro.feedback.search import check_label_count
from repro.images import UnreadableImage, load_image
from repro.library.log import Draw, Judgment, Log, checked_answers, new_id, origin_of
from repro.library.names import LOG, existing_folder, name_of, new_folder, search_folders
from repro.storage import atomic


class SearchGone(ReproError):
    """A search that was open has been deleted, or another has taken its place."""


class Bookmark(NamedTuple):
    """Enough to find a search again after it was renamed, and never to take another for it."""

    key: str
    origin: str | None = None
    inode: str | None = None


class SavedSearch(Log):
    """Any number of processes may read and append at once. Nothing is on disk until the first append.

    Once read, it stays with that search: it follows a renamed folder, and takes in a restored log.
    """

    def __init__(self, name: str | Path) -> None:
        super().__init__()
        self.folder = name if isinstance(name, Path) else existing_folder(name) or new_folder(name)
        self._origin: str | None = None
        self._inode: str | None = None

    @classmethod
    def at(cls, bookmark: Bookmark) -> Self:
        """The bookmarked search, read."""
        wanted = os.fsdecode(bytes.fromhex(bookmark.key))
        listed = (folder for folder in search_folders() if folder.name == wanted)
        saved = cls(next(listed, None) or new_folder(name_of(Path(wanted))))
        saved._origin, saved._inode = bookmark.origin, bookmark.inode
        return saved.read()

    @property
    def bookmark(self) -> Bookmark:
        """Plain text, whatever bytes the folder's name has."""
        return Bookmark(os.fsencode(self.folder.name).hex(), self._origin, self._inode)

    @property
    def name(self) -> str:
        """What the search is called."""
        return name_of(self.folder)

    @property
    def log(self) -> Path:
        """The file of everything that was done."""
        return self.folder / LOG

    @property
    def exists(self) -> bool:
        """Whether anything is saved yet."""
        return self.log.is_file()

    @property
    def home(self) -> str | None:
        """The folder or data set in which the search was made, if that is still there."""
        home = self.settings.get("folder")
        return home if home and (home in DATASETS or os.path.isdir(home)) else None  # noqa: PTH112 (never raises)

    def read(self) -> Self:
        """Take in what has changed since the last call, by anyone's doing."""
        if self._origin and _inode(self.folder) != self._inode:
            # A copy has the same origin too, but only a renamed folder keeps its inode.
            moved = (folder for folder in search_folders() if _inode(folder) == self._inode)
            same = (folder for folder in moved if origin_of(_content(folder)) == self._origin)
            self.folder = next(same, self.folder)
        self._take(_content(self.folder))
        return self

    def add_step(
        self,
        answers: Mapping[str, Judgment],
        names: Mapping[str, str],
        words: str | None = None,
        grid: Sequence[str] = (),
        window: str | None = None,
        points: Mapping[str, Point] | None = None,
        check: Draw | None = None,
    ) -> None:
        """Save answers, words or a spot check. `names` only help a reader of the log."""
        self.check(answers)
        extras: dict[str, Any] = {id_: {"point": point} for id_, point in (points or {}).items()}
        rows = [
            {"picture": id_, "answer": said, "name": names.get(id_, ""), **extras.get(id_, {})}
            for id_, said in answers.items()
        ]
        step = {"id": new_id(), "answers": rows, "words": words, "grid": list(grid), "window": window}
        self._append({"type": "step", **step, "check": check and check._asdict()})

    def check(self, answers: Mapping[str, Judgment]) -> None:
        """Refuse answers with which the search would not open again."""
        try:
            checked_answers([{"picture": id_, "answer": said} for id_, said in answers.items()])
        except (ValueError, TypeError) as error:
            raise ReproError(f"An answer is relevant, irrelevant or skip. This is {error}") from None
        check_label_count(sum(said != "skip" for said in {**self.answers(), **answers}.values()))

    def undo(self, step: str) -> None:
        """Take a step back."""
        self._append({"type": "undo", "step": step})

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Change some settings."""
        self._append({"type": "settings", "settings": dict(settings)})

    def note_use(self, place: str, features: str, pictures: Container[str] = ()) -> None:
        """Record that the search is being changed in `place`, which holds these pictures.

        It keeps its own folder, unless that is gone and most of its pictures are here.
        """
        changes = {} if "features" in self.read().settings else {"features": features}
        answers = self.answers()
        if "folder" not in self.settings or (
            not self.home and 2 * sum(id_ in pictures for id_ in answers) >= len(answers)
        ):
            changes["folder"] = place
        elif self.place != place:
            changes["visited"] = place
        if changes:
            self.configure(changes)

    def rename(self, name: str) -> None:
        """Give the search a name that no other has. Windows that have it open follow."""
        self.read()
        target = unused_folder(name, but=self.folder)
        if self.exists:
            self.folder.rename(target)
        self.folder = target

    def delete(self) -> None:
        """Remove the search for good. The photos stay."""
        if self.read().exists:
            # Out of sight first, so that a removal that fails half-way leaves no half of a search.
            hidden = self.folder.rename(self.folder.with_name(f".{new_id()}"))
            hidden.unlink() if hidden.is_symlink() else shutil.rmtree(hidden)

    def copy_of(self, id_: str) -> Path | None:
        """The kept copy of a picture, if it is sound. With it the search works where the original is not."""
        for copy in (self.folder / "pictures" / f"{id_}{suffix}" for suffix in (".png", ".jpg")):
            with suppress(UnreadableImage):
                if copy.is_file() and load_image(copy).size:
                    return copy
        return None

    def keep_copy(self, id_: str, suffix: str, content: bytes) -> None:
        """Keep a small copy of a picture."""
        with atomic(self.folder / "pictures" / f"{id_}{suffix}") as scratch:
            scratch.write_bytes(content)

    def _take(self, content: bytes) -> None:
        origin = origin_of(content)
        if self._origin and origin != self._origin:
            fate = "replaced by another" if content else "deleted or moved away"
            raise SearchGone(f"The search {self.name!r} has been {fate}, so nothing was saved to it.")
        self._absorb(content, self.log)
        self._origin, self._inode = origin, _inode(self.folder)

    def _append(self, event: dict[str, Any]) -> None:
        if not self.read()._origin:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.log.touch()
        with self.log.open("r+b") as file, FileLock(self.folder / "lock"):
            self._take(file.read())  # Where to write is known only from this very file.
            file.seek(len(self._content))
            file.truncate()  # What lies beyond is half a line that a crash left.
            file.write(self._lines_for(event))
            file.flush()
            os.fsync(file.fileno())
        self.read()


def saved_searches() -> list[SavedSearch]:
    """Every saved search, not yet read, with the last one changed first."""
    return [SavedSearch(folder) for folder in search_folders()]


def unused_folder(name: str, but: Path | None = None) -> Path:
    """The folder for a new search of this name."""
    if (taken := existing_folder(name)) and taken != but:
        raise ReproError(f"There is a search named {name_of(taken)!r} already. Choose another name.")
    return new_folder(name)


def _content(folder: Path) -> bytes:
    try:
        return (folder / LOG).read_bytes()
    except FileNotFoundError:
        return b""


def _inode(folder: Path) -> str | None:
    try:
        return str(folder.stat().st_ino)
    except FileNotFoundError:
        return None
