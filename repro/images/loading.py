"""Choose the decoder for a file, and say why one cannot be read."""

import logging
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

from repro.errors import ReproError
from repro.images import heif
from repro.images.colour import opaque_8_bit, to_srgb
from repro.images.jpeg import read_jpeg
from repro.images.raw import may_be_raw, read_raw
from repro.images.samples import TIFF_STARTS, read_jpeg2000, read_tiff
from repro.images.sizes import MAX_PIXELS, Limit, refuse_if_huge

# Naming the formats keeps out those that Pillow hands to another program, such as PostScript.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "HEIF", "JPEG2000")

pillow_heif.register_heif_opener()
# An editor's history or a printer's profile can be far longer than the megabyte that Pillow allows.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)
# Both complain of odd metadata, which changes no pixel. Hushing them for each call would not be thread-safe.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+Plugin")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # We refuse those ourselves.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class UnreadableImage(ReproError):
    """A file that gives no complete picture; `reason` says why, without the file's name."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


def load_image(
    path: str | os.PathLike[str] | IO[bytes], side: int | None = None, roughly: bool = False
) -> np.ndarray:
    """Read a picture as a viewer shows it: upright, in sRGB, with transparent parts over white.

    The format comes from the content, and not from the name. Of an animation, the first frame is read.

    Args:
        path: A file's name, or an open binary file.
        side: The greatest length of the long side. No more is decoded than this needs.
        roughly: Leave the picture at up to twice that side, for a caller that resizes it anyway.

    Returns:
        An array of uint8, with the shape (height, width, 3).

    Raises:
        UnreadableImage: The file is missing, empty, truncated or too large.

    Examples:
        >>> from importlib.resources import files
        >>> load_image(files("sklearn.datasets.images") / "flower.jpg", side=160).shape
        (107, 160, 3)
    """
    if side is not None and side < 1:
        raise ReproError(f"side must be at least 1, not {side}")
    limit = Limit(side, roughly)
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else "picture"
    try:
        if isinstance(path, str | os.PathLike):
            with Path(path).open("rb") as file:
                return _read(file, limit)
        return _read(path, limit)
    except Exception as error:  # Decoders report a damaged file with a dozen different types.
        raise UnreadableImage(name, _reason(error)) from error


def _read(file: IO[bytes], limit: Limit) -> np.ndarray:
    picture = _decode(file, limit)
    picture.load()
    info, code_points = dict(picture.info), heif.code_points(picture, file)
    with suppress(Exception):  # Viewers show a picture with damaged metadata as it is stored.
        ImageOps.exif_transpose(picture, in_place=True)
    picture = opaque_8_bit(picture)
    return to_srgb(limit.applied(picture), info, code_points)


def _decode(file: IO[bytes], limit: Limit) -> Image.Image:
    file.seek(0)
    if not (start := file.read(12)):
        raise ReproError("the file is empty")
    if may_be_raw(start, file) and (picture := read_raw(file, limit)):
        return picture
    if start[4:8] == b"ftyp":
        heif.require_whole(file)
    file.seek(0)
    try:
        picture = Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if not start.startswith(TIFF_STARTS):
            raise
        return read_tiff(file)
    refuse_if_huge(picture.width * picture.height)
    if picture.format in ("JPEG", "MPO"):
        return read_jpeg(picture, file, limit)
    if picture.format == "HEIF":  # A phone stores a small copy, which decodes fifty times as fast.
        picture.draft(None, limit.size_for(picture.size))
    if picture.format == "JPEG2000":
        return read_jpeg2000(picture, file)
    if picture.format == "TIFF":
        tags = picture.getexif()
        bits, number_kind = (
            np.max(tags.get(tag, 1)) for tag in (TiffImagePlugin.BITSPERSAMPLE, TiffImagePlugin.SAMPLEFORMAT)
        )
        if bits > 8 or number_kind != 1:
            return read_tiff(file)
    return picture


def _reason(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"more than {MAX_PIXELS // 1_000_000} million pixels"
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    if isinstance(error, UnidentifiedImageError):
        return "not a picture in a supported format, or its header is damaged"
    if isinstance(error, ReproError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if "truncated" in str(error).lower():
        return "the file is truncated"
    return f"the file is damaged ({' '.join(str(error).split()) or type(error).__name__})"
