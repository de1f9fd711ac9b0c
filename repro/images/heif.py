"""What the decoders of HEIC and AVIF leave unchecked or unsaid."""

import io
import re
from typing import IO

from PIL import Image

from repro.errors import ReproError


def require_whole(file: IO[bytes]) -> None:
    """Refuse a file whose pixel data is cut short or ends in zeros. libheif paints missing tiles green."""
    length, start = file.seek(0, io.SEEK_END), 0
    while start + 16 <= length:
        file.seek(start)
        header = file.read(16)
        size = int.from_bytes(header[:4])
        size = {0: length - start, 1: int.from_bytes(header[8:])}.get(size, size)
        start += max(size, 8)
        if header[4:8] == b"mdat" and size > 64:
            file.seek(min(start, length) - 64)
            if start > length or not any(file.read(64)):
                raise ReproError("the file is truncated")


def code_points(picture: Image.Image, file: IO[bytes]) -> tuple[int, int] | None:
    """The primaries and the transfer curve, in the numbering of ITU-T H.273, if the file states them."""
    if stated := picture.info.get("nclx_profile"):
        return stated["color_primaries"], stated["transfer_characteristics"]
    if picture.format not in ("AVIF", "PNG"):
        return None
    file.seek(0)  # Pillow does not pass these on.
    found = re.search(rb"colrnclx\0(.)\0(.)|\x00\x04cICP(.)(.)", file.read(8192), re.DOTALL)
    return (ord(found[1] or found[3]), ord(found[2] or found[4])) if found else None
