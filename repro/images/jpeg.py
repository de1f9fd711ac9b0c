"""JPEG: decoded no finer than needed, and refused if any of its pixels are missing."""

import io
from typing import IO

from PIL import Image

from repro.errors import ReproError
from repro.images.sizes import Box, Limit

_END = b"\xff\xd9"


def read_jpeg(picture: Image.Image, file: IO[bytes], limit: Limit) -> Image.Image:
    """Load the opened `picture` of `file`, within the limit."""
    size = limit.size_for(picture.size)
    file.seek(-2, io.SEEK_END)
    try:
        if file.read(2) == b"\0\0":  # An interrupted copy leaves zeros, which libjpeg would decode as data.
            picture = _opened(_content(file))
        box = _load(picture, size)
        # libjpeg silently fills a file that was cut, and then given an end marker, with grey.
        if picture.getpixel((picture.width - 1, picture.height - 1)) in (128, (128,) * 3, (127,) * 4):
            _require_whole(_content(file), size)
    except OSError as error:
        if "truncated" not in str(error):
            raise
        picture = _opened(ended := _content(file) + _END)  # Perhaps only the end marker is missing.
        _require_whole(ended, picture.size)
        box = _load(picture, size)
    return limit.applied(picture, size, box)


def _content(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read().rstrip(b"\0")


def _opened(content: bytes) -> Image.Image:
    return Image.open(io.BytesIO(content), formats=["JPEG"])


def _load(picture: Image.Image, size: tuple[int, int]) -> Box | None:
    """Decode no finer than `size` needs. Returns the picture's extent, which may end within a pixel."""
    reduced = None if size == picture.size else picture.draft(None, size)
    picture.load()
    return reduced[1] if reduced else None


def _require_whole(content: bytes, size: tuple[int, int]) -> None:
    """Bytes put before the end marker change the picture only if the decoder was still waiting for data."""
    start, _, rest = content.rpartition(_END)
    if start.endswith(bytes(512)):  # Not cut, but with a blanked disk sector, like 58_5873.jpg of Corel-10K.
        return
    plain, padded = _opened(content), _opened(start + b"\x55" * 4096 + _END + rest)
    _load(plain, size), _load(padded, size)
    if plain.tobytes() != padded.tobytes():
        raise ReproError("the file is truncated")
