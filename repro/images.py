"""A picture file to upright 8-bit sRGB, so that what looks the same gets the same features."""

import io
import os
import warnings
from functools import lru_cache
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from repro.errors import ReproError

WORKING_SIDE = 192
"""The long side at which the hand-made features count their pixels."""

MAX_PIXELS = 256_000_000
"""Larger pictures are refused from their header. The largest phone sensors have 200 million."""

# Naming the formats keeps out those that Pillow hands to another program, such as PostScript.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "HEIF", "JPEG2000")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_METADATA = ("exif", "xmp", "Raw profile type exif", "XML:com.adobe.xmp")
_JPEG_END = b"\xff\xd9"
_Box = tuple[float, float, float, float]

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS is not None:
    # Pillow's own limit is process-wide, and lower than what a phone takes.
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class UnreadableImage(ReproError):
    """A file that gives no complete picture; `reason` says why, without the file's name."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


def load_image(path: str | os.PathLike[str] | IO[bytes], side: int | None = None) -> np.ndarray:
    """Read a picture as a viewer shows it: upright, in sRGB, with transparent parts over white.

    Returns uint8 of shape (height, width, 3); of an animation, the first frame. With `side`, the long
    side is at most that, and a JPEG is decoded at reduced size. The format comes from the content, not
    the name. Raises `UnreadableImage` for a missing, empty, truncated or oversized file.
    """
    if side is not None and side < 1:
        raise ReproError(f"side must be at least 1, not {side}")
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else "picture"
    try:
        if isinstance(path, str | os.PathLike):
            with Path(path).open("rb") as file:
                return _read(file, side)
        return _read(path, side)
    except Exception as error:  # Decoders report a damaged file with a dozen different types.
        raise UnreadableImage(name, _reason(error)) from error


def shrink(image: np.ndarray, side: int = WORKING_SIDE) -> np.ndarray:
    """Scale an 8-bit picture down to a long side of at most `side`; a smaller one is returned as it is."""
    if max(image.shape[:2]) <= side:
        return image
    picture = Image.fromarray(image)
    return np.array(_resized(picture, _fitted(picture.size, side)))


def _read(file: IO[bytes], side: int | None) -> np.ndarray:
    # Pillow warns about odd metadata, which changes no pixel.
    with warnings.catch_warnings(action="ignore"):
        picture, size = _decode(file, side)
        orientation = _orientation(picture)
        profile = picture.info.get("icc_profile")
        picture = _opaque_8_bit(picture)
    if orientation in _UPRIGHT:
        picture = picture.transpose(_UPRIGHT[orientation])
        size = size[::-1] if orientation >= 5 else size
    picture = _resized(picture, size)
    transform = _transform_to_srgb(profile, picture.mode) if isinstance(profile, bytes) else None
    if transform is not None:
        picture = transform.apply(picture)
    return np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))


def _decode(file: IO[bytes], side: int | None) -> tuple[Image.Image, tuple[int, int]]:
    """The decoded picture, perhaps reduced, and the size that it should end at."""
    length = file.seek(0, os.SEEK_END)
    if length == 0:
        raise ReproError("the file is empty")
    file.seek(max(0, length - 2))
    ends_in_zeros = file.read(2) == b"\0\0"
    file.seek(0)
    picture = Image.open(file, formats=_FORMATS)
    if picture.width * picture.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if picture.format not in ("JPEG", "MPO"):
        picture.load()
        return picture, _fitted(picture.size, side)

    size = _fitted(picture.size, side)
    if ends_in_zeros:
        # An interrupted copy leaves zeros, which libjpeg would decode as picture data.
        file.seek(0)
        picture = Image.open(io.BytesIO(file.read().rstrip(b"\0")), formats=["JPEG"])
    box = _load_jpeg(picture, size)
    if picture.getpixel((picture.width - 1, picture.height - 1)) in (128, (128,) * 3, (127,) * 4):
        file.seek(0)
        if _ends_early(file.read(), picture, size):
            raise ReproError("the file is truncated")
    return _resized(picture, size, box), size


def _load_jpeg(picture: Image.Image, size: tuple[int, int]) -> _Box | None:
    """Decode no finer than `size` needs. Returns the picture's extent, which may end within a pixel."""
    # The decoder's own scaling is a coarse filter: leave the last factor of 1.5 to a good one.
    reduced = None if size == picture.size else picture.draft(None, (size[0] * 3 // 2, size[1] * 3 // 2))
    picture.load()
    return reduced[1] if reduced else None


def _ends_early(jpeg: bytes, decoded: Image.Image, size: tuple[int, int]) -> bool:
    """Whether a grey corner is libjpeg's silent filling for a file that was cut and given an end marker."""
    start, _, rest = jpeg.rpartition(_JPEG_END)
    if start.endswith(bytes(512)):
        # Not cut: a whole file with a blanked disk sector, like 58_5873.jpg of Corel-10K.
        return False
    # Bytes put in front of the marker change the picture only if the decoder was still waiting for data.
    padded = Image.open(io.BytesIO(start + b"\x55" * 4096 + _JPEG_END + rest), formats=["JPEG"])
    _load_jpeg(padded, size)
    return padded.tobytes() != decoded.tobytes()


def _orientation(picture: Image.Image) -> int:
    """The EXIF orientation. The TIFF and HEIF decoders apply it themselves, and then report none."""
    if picture.info.keys().isdisjoint(_METADATA):
        return 1
    try:
        return int(picture.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Viewers show a picture with damaged metadata as it is stored.
        return 1


def _opaque_8_bit(picture: Image.Image) -> Image.Image:
    """The picture in mode L, RGB or CMYK: the three that a colour profile can describe."""
    if picture.mode == "F" or picture.mode.startswith("I"):
        # Pillow's conversion clips these at 255, which turns a 16-bit picture white.
        values = np.nan_to_num(np.array(picture, dtype=np.float32), copy=False)
        white = 65535 if picture.mode != "F" else 1
        if picture.mode == "F" and values.max() > 16:  # Floats on the scale of 8 or 16 bits.
            white = 255 if values.max() < 256 else 65535
        if "transparency" in picture.info:
            values[values == picture.info["transparency"]] = white
        values *= 255 / white
        return Image.fromarray(values.round(out=values).clip(0, 255, out=values).astype(np.uint8))
    if picture.has_transparency_data:
        mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        layer = picture.convert("RGBA")
        page = Image.new(mode, picture.size, "white")
        page.paste(layer, mask=layer)
        return page
    if picture.mode in ("L", "RGB", "CMYK"):
        return picture
    return picture.convert("L" if picture.mode == "1" else "RGB")


@lru_cache(maxsize=32)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or for another mode, which viewers ignore too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None


def _fitted(size: tuple[int, int], side: int | None) -> tuple[int, int]:
    if side is None or max(size) <= side:
        return size
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _resized(picture: Image.Image, size: tuple[int, int], box: _Box | None = None) -> Image.Image:
    if picture.size == size:
        return picture
    return picture.resize(size, Image.Resampling.LANCZOS, box, reducing_gap=3.0)


def _reason(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"more than {MAX_PIXELS // 1_000_000} million pixels"
    if isinstance(error, UnidentifiedImageError):
        return "not a picture in a supported format, or its header is damaged"
    if isinstance(error, ReproError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if "truncated" in str(error).lower():
        return "the file is truncated"
    return f"the file is damaged ({' '.join(str(error).split()) or type(error).__name__})"
