"""Small JPEG copies for display, cached by content id where the original is slow to decode."""

import io
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from PIL import Image

from repro.database import database
from repro.datasets.collection import content_id
from repro.features.store import READ_SIDE
from repro.images import UnreadableImage, load_image
from repro.storage import cache_dir, code_version


def jpeg(image: np.ndarray) -> bytes:
    """The picture in a form that every browser shows."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=85)
    return file.getvalue()


def worth_keeping(image: np.ndarray) -> bool:
    """Whether the picture was reduced. If not, its file is as quick to read as a thumbnail."""
    return max(image.shape[:2]) == READ_SIDE


def keep(thumbnails: Iterable[tuple[str, bytes]]) -> None:
    """Cache pairs of id and thumbnail."""
    with _database() as db:
        db.executemany("INSERT OR IGNORE INTO thumbnails VALUES (?, ?)", thumbnails)


def thumbnails(files: dict[str, Path]) -> dict[str, bytes]:
    """Id to thumbnail, leaving out a picture whose file is gone or now holds another."""
    with _database() as db:
        query = "SELECT id, jpeg FROM thumbnails WHERE id = ?"
        found = dict(row for id_ in files for row in db.execute(query, (id_,)))
    made = []
    for id_ in files.keys() - found.keys():
        with suppress(UnreadableImage, OSError):
            image = load_image(files[id_], READ_SIDE)
            if content_id(files[id_]) == id_:
                found[id_] = jpeg(image)
                if worth_keeping(image):
                    made.append((id_, found[id_]))
    if made:
        keep(made)
    return found


def _database() -> AbstractContextManager[Connection]:
    file = cache_dir() / f"thumbnails-{code_version('repro.images')}.sqlite"
    return database(file, "thumbnails (id TEXT PRIMARY KEY, jpeg BLOB)")
