"""A folder of photos as a collection. What is learnt about its files is kept in the cache, never in it."""

import gc
import json
import os
import random
import re
import stat
import sys
from collections import Counter, deque
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from repro.database import Table
from repro.datasets.collection import Collection
from repro.datasets.reading import FileRecord, Store, failure, read_pictures, stamp
from repro.errors import ReproError
from repro.images.raw import RAW_SUFFIXES
from repro.sources import code_version
from repro.storage import cache_dir

PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".avif", ".webp", ".jp2"),
    *(".png", ".gif", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".pbm"),
}
PICTURE_SUFFIXES |= RAW_SUFFIXES
EXPORT_MARK = ".cbir-repro-export"
"""A folder that holds this file is one of our exports, whose copies must not displace their originals."""

# Thumbnails, previews, recycle bins and snapshots, as systems, network drives and photo managers name them.
_CLUTTER = re.compile(
    r"\..*|thumbs\.db|ehthumbs\.db|desktop\.ini|__macosx|system volume information|\$recycle\.bin|recycler"
    r"|[#@]recycle|[#~]snapshot|@recently-snapshot|@eadir|@__thumb|@sharebin|@transcode|network trash folder"
    r"|lost\+found|.*\.lrdata|.*\.lrcat-data",
    re.IGNORECASE | re.DOTALL,
)
# Controls, line breaks, changes of the writing direction, and bytes that are no text.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_LIBRARIES = (".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".aplibrary")  # Apple's
_ORIGINALS = ("originals", "masters")


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Python's search for garbage takes a third of the time of making records, which are none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Files(Sequence[Path]):
    """The files of these names below `root`. Making 100,000 paths in advance would take a second."""

    def __init__(self, root: Path, names: list[str]) -> None:
        self._root, self._names = root, names

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, place: Any) -> Any:
        found = self._names[place]
        return [self._root / name for name in found] if isinstance(place, slice) else self._root / found


class Folder:
    """The picture files below `root`, as found by one walk. Names are relative, with forward slashes."""

    @_without_collecting()
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        if not self.root.is_dir():
            raise ReproError(
                f"{root} is not a folder." if self.root.exists() else f"There is no folder {root}."
            )
        self.stamps: dict[str, str] = {}
        self.records: dict[str, FileRecord] = {}
        self.unsupported: Counter[str] = Counter()
        self.in_cloud = 0
        self._walk()
        if not self.stamps:
            raise ReproError(" ".join([f"There are no pictures in {root}.", *self.notes()]))
        key = sha256(os.fsencode(self.root)).hexdigest()[:16]
        self._table = Table(cache_dir() / "folders" / f"{key}-{code_version('repro.images').digest}.sqlite")
        self.refresh()

    @_without_collecting()
    def refresh(self) -> None:
        """Take in what this and other processes have recorded."""
        for name, stamped, id_, reason in json.loads(b"[%b]" % b",".join(self._table.get().values())):
            if self.stamps.get(name) == stamped:
                self.records[name] = FileRecord(stamped, id_, reason)

    def record(self, records: dict[str, FileRecord]) -> None:
        """Remember what these files turned out to be."""
        self.records.update(records)
        lasting = (item for item in records.items() if item[1].stamp)
        self._table.add((ascii(name), json.dumps([name, *record]).encode()) for name, record in lasting)

    def read(
        self,
        names: list[str],
        stores: Sequence[Store],
        description: str | None = None,
        first: Container[str] = (),
    ) -> Iterator[int]:
        """Read these files into the stores, and yield how many are done after each batch."""
        # In random order, the part done so far is a fair sample of the folder, and of the time it takes.
        # Unseeded, so that two processes on one folder share the work. No result depends on the order.
        names, done = random.Random().sample(names, len(names)), 0
        names.sort(key=lambda name: name not in first)
        for batch in read_pictures([(self.root / name, None) for name in names], stores, description):
            records = dict(zip(names[done : done + len(batch)], batch, strict=True))
            for name, record in records.items():
                if not record.stamp and not _holds_anything((self.root / name).parent):
                    raise ReproError(f"{(self.root / name).parent} went away while it was being read.")
            self.record(records)
            done += len(batch)
            yield done

    def pending(self, ready: Container[str] | None = None) -> list[str]:
        """The files that are new or changed, and the pictures whose id is not among `ready`."""
        return [
            name
            for name in self.stamps
            if (record := self.records.get(name)) is None
            or (record.id and ready is not None and record.id not in ready)
        ]

    def pictures(self, ready: Container[str] | None = None) -> dict[str, str]:
        """Name to id, sorted by name. Identical files count once, under the shortest of their names."""
        return shortest_names(self.copies(ready))

    @_without_collecting()
    def copies(self, ready: Container[str] | None = None) -> dict[str, list[str]]:
        """Each id with the names of all its files, sorted."""
        names: dict[str, list[str]] = {}
        for name in sorted(self.stamps):
            if (record := self.records.get(name)) and record.id and (ready is None or record.id in ready):
                names.setdefault(record.id, []).append(name)
        return names

    def collection(self, pictures: dict[str, str]) -> Collection:
        """The given `pictures`. If all lie in subfolders, the top one of each is its class."""
        sources, ids = Files(self.root, list(pictures)), list(pictures.values())
        if not all("/" in name for name in pictures):
            return Collection(str(self.root), sources, ids)
        classes, labels = np.unique([name.partition("/")[0] for name in pictures], return_inverse=True)
        return Collection(str(self.root), sources, ids, labels, classes.tolist())

    def notes(self) -> list[str]:
        """A line per skipped file, one for the unsupported files, and one for the copies."""
        skipped = sorted((name, record.reason) for name, record in self.records.items() if record.reason)
        lines = [f"Skipped {name}: {reason}" for name, reason in skipped]
        if self.unsupported:
            kinds = [
                f"{count:,} {suffix or 'with no extension'}"
                for suffix, count in self.unsupported.most_common()
            ]
            shown = ", ".join(kinds[:6] + ["..."] * (len(kinds) > 6))
            lines.append(f"Unsupported files left out: {self.unsupported.total():,} ({shown})")
        if self.in_cloud:
            lines.append(f"Pictures left out, since they are only in the cloud: {self.in_cloud:,}")
        ids = [record.id for record in self.records.values() if record.id]
        if copies := len(ids) - len(set(ids)):
            lines.append(f"Identical copies, which count as one picture: {copies:,}")
        return [printable(line) for line in lines]

    def report(self) -> None:
        """Print the notes, and raise an error if nothing could be read."""
        for line in self.notes():
            print(line, file=sys.stderr)
        self.check()

    def check(self) -> None:
        """Raise an error if nothing could be read."""
        if not any(record.id for record in self.records.values()):
            raise ReproError(f"None of the pictures in {self.root} can be read.")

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
                self.records[prefix or "."] = failure(error)
                continue
            if prefix and any(item.name == EXPORT_MARK for item in items):
                continue
            if path.lower().endswith(_LIBRARIES):  # All else in there is previews.
                items = [item for item in items if item.name.lower() in _ORIGINALS]
            for item in items:
                if item.name.endswith(".icloud"):  # A stand-in for a file that has not been downloaded.
                    self.in_cloud += Path(item.name).with_suffix("").suffix.lower() in PICTURE_SUFFIXES
                if _CLUTTER.fullmatch(item.name):
                    continue
                try:
                    if item.is_dir():
                        # Links go last, so that a picture is known by its real place.
                        add = queue.append if item.is_symlink() else queue.appendleft
                        add((item.path, f"{prefix}{item.name}/"))
                    else:
                        self._note_file(item, prefix + item.name)
                except OSError as error:
                    self.records[prefix + item.name] = failure(error)

    def _note_file(self, item: os.DirEntry[str], name: str) -> None:
        _, dot, ending = item.name.rpartition(".")  # A Path per file would double the walk.
        suffix = dot and dot + ending.lower()
        if suffix not in PICTURE_SUFFIXES:
            self.unsupported[suffix] += 1
        elif _is_placeholder(status := item.stat()):
            self.in_cloud += 1
        elif stat.S_ISREG(status.st_mode):
            self.stamps[name] = stamp(status)
        else:  # Reading a pipe would wait for ever.
            self.records[name] = FileRecord("", reason="not a regular file")


def load_folder(root: Path) -> Collection:
    """The readable pictures below `root`. Only new and changed files are opened."""
    folder = Folder(root)
    list(folder.read(folder.pending(), [], "reading"))
    folder.report()
    return folder.collection(folder.pictures())


@_without_collecting()
def shortest_names(copies: dict[str, list[str]]) -> dict[str, str]:
    """From `Folder.copies` to `Folder.pictures`."""
    pictures = {min(names, key=len) if len(names) > 1 else names[0]: id_ for id_, names in copies.items()}
    return {name: pictures[name] for name in sorted(pictures)}


def printable(text: str) -> str:
    """The text on one line, with control characters and undecodable bytes spelled out."""
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def _is_placeholder(status: os.stat_result) -> bool:
    """Whether macOS or Windows would download the file on opening it. Indexing must not fill the disk."""
    dataless, recall_on_access = 0x40000000, 0x400000
    return bool(
        getattr(status, "st_flags", 0) & dataless
        or getattr(status, "st_file_attributes", 0) & recall_on_access
    )


def _holds_anything(folder: Path) -> bool:
    """False for a folder that is gone, or that is empty like the mount point of an unplugged disk."""
    try:
        return any(folder.iterdir())
    except OSError:
        return False
