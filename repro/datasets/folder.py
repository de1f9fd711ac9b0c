"""A folder of photos as a collection. What is learnt about its files is kept in the cache, never in it."""

import os
import stat
import sys
from collections import Counter, deque
from collections.abc import Container, Iterable, Sequence
from contextlib import AbstractContextManager
from hashlib import sha256
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from repro.database import database
from repro.datasets.collection import Collection, content_id
from repro.errors import ReproError
from repro.images import UnreadableImage, load_image
from repro.parallel import parallel_map
from repro.storage import cache_dir, code_version

PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".avif", ".webp", ".jp2"),
    *(".png", ".gif", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".pbm"),
}
_CLUTTER = {"thumbs.db", "desktop.ini", "@eadir", "__macosx", "$recycle.bin", "system volume information"}
_TASK_BYTES = 32_000_000


class Entry(NamedTuple):
    """What is known about one file: its id if it is a picture, else why it is none."""

    stamp: str  # changes whenever the file does; empty if it must be looked at again next time
    id: str | None = None
    reason: str | None = None


class Folder:
    """The picture files below `root`, as found by one walk. Names are relative, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        if not self.root.is_dir():
            raise ReproError(
                f"{root} is not a folder." if self.root.exists() else f"There is no folder {root}."
            )
        self.stamps: dict[str, str] = {}
        self.entries: dict[str, Entry] = {}
        self.unsupported: Counter[str] = Counter()
        self._walk()
        if not self.stamps:
            raise ReproError(" ".join([f"There are no pictures in {root}.", *self.notes()]))
        key = sha256(os.fsencode(self.root)).hexdigest()[:16]
        self._file = cache_dir() / "folders" / f"{key}-{code_version('repro.images')}.sqlite"
        self.refresh()

    def refresh(self) -> None:
        """Take in what this and other processes have recorded."""
        with self._database() as db:
            for stored, stamp, id_, reason in db.execute("SELECT * FROM files"):
                if self.stamps.get(name := os.fsdecode(stored)) == stamp:
                    self.entries[name] = Entry(stamp, id_, reason)

    def record(self, entries: Sequence[tuple[str, Entry]]) -> None:
        """Remember what these files turned out to be."""
        self.entries.update(entries)
        rows = [(os.fsencode(name), *entry) for name, entry in entries if entry.stamp]
        with self._database() as db:
            db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def pending(self, ready: Container[str] | None = None) -> list[str]:
        """The files that are new or changed, and the pictures whose id is not among `ready`."""
        return [
            name
            for name in self.stamps
            if (entry := self.entries.get(name)) is None
            or (entry.id and ready is not None and entry.id not in ready)
        ]

    def tasks(self, names: Iterable[str], most: int) -> list[tuple[Path, list[str]]]:
        """The files in groups of at most `most`, and smaller ones where the files are large."""
        groups: list[list[str]] = []
        size = 0
        for name in names:
            if not groups or len(groups[-1]) == most or size > _TASK_BYTES:
                groups.append([])
                size = 0
            groups[-1].append(name)
            size += int(self.stamps[name].partition(" ")[0])
        return [(self.root, group) for group in groups]

    def pictures(self, ready: Container[str] | None = None) -> dict[str, str]:
        """Name to id, sorted by name. Identical files count once, under the shortest of their names."""
        names: dict[str, str] = {}
        for name in sorted(self.entries, key=lambda name: (len(name), name)):
            if (id_ := self.entries[name].id) and (ready is None or id_ in ready):
                names.setdefault(id_, name)
        return dict(sorted((name, id_) for id_, name in names.items()))

    def collection(self, pictures: dict[str, str]) -> Collection:
        """The given `pictures`. If all lie in subfolders, the top one of each is its class."""
        sources, ids = [self.root / name for name in pictures], list(pictures.values())
        if not all("/" in name for name in pictures):
            return Collection(str(self.root), sources, ids)
        classes, labels = np.unique([name.partition("/")[0] for name in pictures], return_inverse=True)
        return Collection(str(self.root), sources, ids, labels, classes.tolist())

    def notes(self) -> list[str]:
        """A line per skipped file, one for the unsupported files, and one for the copies."""
        skipped = sorted((name, entry.reason) for name, entry in self.entries.items() if entry.reason)
        lines = [f"Skipped {name}: {reason}" for name, reason in skipped]
        if self.unsupported:
            kinds = [
                f"{count:,} {suffix or 'with no extension'}"
                for suffix, count in self.unsupported.most_common()
            ]
            shown = ", ".join(kinds[:6] + ["..."] * (len(kinds) > 6))
            lines.append(f"Unsupported files left out: {self.unsupported.total():,} ({shown})")
        ids = [entry.id for entry in self.entries.values() if entry.id]
        if copies := len(ids) - len(set(ids)):
            lines.append(f"Identical copies left out: {copies:,}")
        return [printable(line) for line in lines]

    def report(self) -> None:
        """Print the notes, and raise an error if nothing could be read."""
        for line in self.notes():
            print(line, file=sys.stderr)
        self.check()

    def check(self) -> None:
        """Raise an error if nothing could be read."""
        if not any(entry.id for entry in self.entries.values()):
            raise ReproError(f"None of the pictures in {self.root} can be read.")

    def _database(self) -> AbstractContextManager[Connection]:
        return database(self._file, "files (name BLOB PRIMARY KEY, stamp TEXT, id TEXT, reason TEXT)")

    def _walk(self) -> None:
        # A link to a folder above is a loop too, and would bring in all that lies beside this one.
        seen = set(self.root.parents)
        queue = deque([(str(self.root), "")])
        while queue:
            path, prefix = queue.popleft()
            try:
                if (real := Path(path).resolve()) in seen:
                    continue
                seen.add(real)
                items = sorted(os.scandir(path), key=lambda item: item.name)
            except OSError as error:
                self.entries[prefix or "."] = _failure(error)
                continue
            for item in items:
                if item.name.startswith(".") or item.name.lower() in _CLUTTER:
                    continue
                try:
                    if item.is_dir():
                        # Links go last, so that a picture is known by its real place.
                        add = queue.append if item.is_symlink() else queue.appendleft
                        add((item.path, f"{prefix}{item.name}/"))
                    else:
                        self._note_file(item, prefix + item.name)
                except OSError as error:
                    self.entries[prefix + item.name] = _failure(error)

    def _note_file(self, item: os.DirEntry[str], name: str) -> None:
        suffix = os.path.splitext(item.name)[1].lower()  # noqa: PTH122 (a Path per file doubles the walk)
        if suffix not in PICTURE_SUFFIXES:
            self.unsupported[suffix] += 1
        elif stat.S_ISREG((status := item.stat()).st_mode):
            self.stamps[name] = _stamp(status)
        else:  # Reading a pipe would wait for ever.
            self.entries[name] = Entry("", reason="not a regular file")


def load_folder(root: Path) -> Collection:
    """The readable pictures below `root`. Only new and changed files are opened."""
    folder = Folder(root)
    for entries in parallel_map(_check, folder.tasks(folder.pending(), 256), "reading"):
        folder.record(entries)
    folder.report()
    return folder.collection(folder.pictures())


def identify(path: Path) -> Entry:
    """Hash a file."""
    try:
        return Entry(_stamp(path.stat()), content_id(path))
    except OSError as error:
        return _failure(error)


def decode(path: Path, entry: Entry, side: int) -> tuple[Entry, np.ndarray | None]:
    """The picture of an identified file, or an entry that says why there is none."""
    if entry.id is None:
        return entry, None
    try:
        image = load_image(path, side)
        if _stamp(path.stat()) != entry.stamp:
            return Entry("", reason="it changed while it was being read"), None
    except UnreadableImage as error:
        passing = isinstance(error.__cause__, MemoryError) or getattr(error.__cause__, "errno", None)
        return Entry("" if passing else entry.stamp, reason=error.reason), None
    except OSError as error:
        return _failure(error), None
    return entry, image


def printable(text: str) -> str:
    """The text on one line, with control characters and undecodable bytes spelled out."""
    return "".join(c if c.isprintable() or c in "\u00a0\u202f" else ascii(c)[1:-1] for c in text)


def _check(task: tuple[Path, list[str]]) -> list[tuple[str, Entry]]:
    root, names = task
    return [(name, decode(root / name, identify(root / name), side=256)[0]) for name in names]


def _stamp(status: os.stat_result) -> str:
    # The change time also catches an edit that keeps the size and restores the modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _failure(error: OSError) -> Entry:
    return Entry("", reason=(error.strerror or str(error)).lower())
