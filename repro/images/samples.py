"""Pictures with more than 8 bits a sample, or in a layout that Pillow refuses or misreads."""

from typing import IO

import numpy as np
from PIL import ExifTags, Image
lazy import tifffile
lazy from imagecodecs import jpeg2k_decode

from repro.errors import ReproError
from repro.images.sizes import refuse_if_huge

TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_CHANNELS = {"MINISWHITE": 1, "MINISBLACK": 1, "RGB": 3, "SEPARATED": 4}


def to_8_bit(values: np.ndarray, bits: int = 16) -> np.ndarray:
    """Samples as uint8. Floats and 32-bit numbers state no white, so they get the first that fits."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0, neginf=0)
        white = 1 if values.max() <= 16 else 255 if values.max() < 256 else max(65535, values.max())
    elif bits > 16:
        white = next(2**n - 1 for n in (8, 16, bits - (values.dtype.kind == "i")) if values.max() < 2**n)
    else:
        white = 2 ** (bits - (values.dtype.kind == "i" and values.itemsize <= 2)) - 1
    scaled = values.astype(np.float32)
    scaled *= 255 / white
    return scaled.round(out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def read_jpeg2000(picture: Image.Image, file: IO[bytes]) -> Image.Image:
    """Pillow wraps bright samples of more than 8 bits round to black."""
    file.seek(0)
    content = file.read()
    bits = content[content.index(b"\xff\x4f\xff\x51") + 42] % 128 + 1  # From the code stream's first segment.
    if bits <= 8:
        return picture
    values = to_8_bit(jpeg2k_decode(content), bits)
    deep = (
        Image.frombytes("CMYK", picture.size, values) if picture.mode == "CMYK" else Image.fromarray(values)
    )
    deep.info = picture.info
    return deep


def read_tiff(file: IO[bytes]) -> Image.Image:
    """The first page of any TIFF file in grey, RGB or CMYK, with its profile and orientation."""
    file.seek(0)
    with tifffile.TiffFile(file, name="picture") as tiff:
        page = tiff.pages.first
        refuse_if_huge(max(page.imagewidth * page.imagelength, page.size // 5))
        if (kind := getattr(page.photometric, "name", page.photometric)) not in _CHANNELS:
            raise ReproError(f"a TIFF file in {kind} colour with {page.bitspersample} bits is not supported")
        if (
            not all(page.databytecounts)
            or max(np.add(page.dataoffsets, page.databytecounts)) > tiff.filehandle.size
        ):
            raise ReproError("the file is truncated")
        planes = page.asarray(squeeze=False)[:, 0]  # Samples come first or last; the other axis has length 1.
        values = to_8_bit(np.concatenate(planes, axis=-1), page.bitspersample)
        extras, profile, orientation = page.extrasamples, page.iccprofile, page.tags.valueof("Orientation", 1)

    colours, alpha = values[..., : _CHANNELS[kind]], values[..., _CHANNELS[kind] :][..., :1]
    if extras[:1] in ((tifffile.EXTRASAMPLE.ASSOCALPHA,), (tifffile.EXTRASAMPLE.UNASSALPHA,)):
        cover = alpha / np.float32(255)
        inks = colours if extras[0] == tifffile.EXTRASAMPLE.ASSOCALPHA else colours * cover
        paper = 0 if kind in ("MINISWHITE", "SEPARATED") else 255
        colours = (inks + paper * (1 - cover)).round().clip(0, 255).astype(np.uint8)
    colours = np.ascontiguousarray(255 - colours if kind == "MINISWHITE" else colours)
    picture = Image.frombytes({1: "L", 3: "RGB", 4: "CMYK"}[colours.shape[2]], colours.shape[1::-1], colours)
    picture.info["icc_profile"], picture.getexif()[ExifTags.Base.Orientation] = profile, int(orientation)
    return picture
