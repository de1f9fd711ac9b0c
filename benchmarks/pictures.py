"""Made-up photo files to time on. Only their sizes matter, so a few pictures stand for many."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from PIL import Image
from skimage import data


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty photo folder, with a cache and saved searches of its own."""
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as root,
        redirect_stderr(io.StringIO()),
        patch.dict(os.environ, REPRO_CACHE=f"{root}/cache", REPRO_SEARCHES=f"{root}/searches"),
    ):
        Path(root, "photos").mkdir()
        yield Path(root, "photos")


def photo(width: int, height: int, random: np.random.Generator) -> Image.Image:
    """Part of a sample photo, with enough grain to give a real photo's file size."""
    source = Image.fromarray([data.chelsea, data.astronaut, data.coffee][random.integers(3)]())
    box = np.append(random.uniform(0, 0.3, 2), random.uniform(0.7, 1, 2)) * np.tile(source.size, 2)
    pixels = np.asarray(source.resize((width, height), box=tuple(box)))
    return Image.fromarray((pixels + random.normal(0, 5, (height, width, 1))).clip(0, 255).astype(np.uint8))


def encoded(picture: Image.Image, kind: str = "JPEG", **options: object) -> bytes:
    picture.save(content := io.BytesIO(), kind, **{"quality": 92} | options)
    return content.getvalue()


def write_web_photos(folder: Path, count: int) -> list[Path]:
    """JPEGs with a long side of 500. Most have one of four shapes, and a sixth are cropped to any other."""
    random = np.random.default_rng(0)
    sizes = [(500, 375)] * 6 + [(500, 333)] * 2 + [(375, 500), (333, 500)]
    sizes = sizes * 10 + [(500, int(height)) for height in random.integers(250, 500, 20)]
    contents = [encoded(photo(*size, random)) for size in random.permutation(sizes)[:count]]
    files = [folder / f"{number}.jpg" for number in range(count)]
    for number, file in enumerate(files):  # Bytes past the end keep it from counting as a copy.
        file.write_bytes(contents[number % len(contents)] + b"%d" % number)
    return files
