"""Small JPEG copies for display, cached by content id where the original is slow to decode."""

import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from repro.database import Table
from repro.datasets.collection import content_id
from repro.datasets.reading import READ_SIDE
from repro.images import UnreadableImage, load_image, shrink
from repro.sources import code_version
from repro.storage import cache_dir


def jpeg(image: np.ndarray) -> bytes:
    """The picture in a form that every browser shows."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=85)
    return file.getvalue()


class ThumbnailStore:
    """Keeps the thumbnails of pictures that were reduced. Any other file is as quick to read as one."""

    side = READ_SIDE
    is_network = takes_any_size = False

    def __init__(self) -> None:
        self._table = Table(cache_dir() / f"thumbnails-{code_version('repro.images').digest}.sqlite")

    def compute(self, image: np.ndarray) -> bytes | None:
        return jpeg(shrink(image, READ_SIDE)) if max(image.shape[:2]) >= READ_SIDE else None

    def batched(self) -> None:
        return None

    def holds(self, ids: Iterable[str]) -> set[str]:
        return self._table.holds(ids)

    def add(self, values: Iterable[tuple[str, bytes | None]]) -> None:
        self._table.add((id_, value) for id_, value in values if value)

    def of(self, files: dict[str, Path]) -> dict[str, bytes]:
        """Id to thumbnail, leaving out a picture whose file is gone or now holds another."""
        found, made = self._table.get(files), {}
        for id_ in files.keys() - found.keys():
            with suppress(UnreadableImage, OSError):
                image = load_image(files[id_], READ_SIDE)
                if content_id(files[id_]) == id_:
                    made[id_] = self.compute(image)
                    found[id_] = made[id_] or jpeg(image)
        self.add(made.items())
        return found
