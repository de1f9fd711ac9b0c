"""Camera RAW files, by the preview that the camera put inside."""

import io
from typing import IO

from PIL import ExifTags, Image
lazy import rawpy
lazy import tifffile

from repro.errors import ReproError
from repro.images.jpeg import read_jpeg
from repro.images.samples import TIFF_STARTS
from repro.images.sizes import Limit, refuse_if_huge

RAW_SUFFIXES = {
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos", ".mrw"),
    *(".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"),
}
_OWN_STARTS = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJI", b"\0MRM", b"FOVb", b"II\x1a\0")
_ORIENTATION_OF_FLIP = {3: 3, 5: 8, 6: 6}


def may_be_raw(start: bytes, file: IO[bytes]) -> bool:
    """From a file's first bytes. Most makers use TIFF, whose first page is then a thumbnail or a mosaic."""
    if start.startswith(_OWN_STARTS) or start[8:12] in (b"crx ", b"CR\2\0"):
        return True
    if not start.startswith(TIFF_STARTS):
        return False
    file.seek(0)
    with tifffile.TiffFile(file, name="picture") as tiff:
        page = tiff.pages.first
        return page.is_dng or ("Make" in page.tags and bool(page.subifds or page.photometric == 32803))


def read_raw(file: IO[bytes], limit: Limit) -> Image.Image | None:
    """The largest preview or, where there is none, the developed picture. None if it is no RAW file."""
    file.seek(0)
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file)  # type: ignore[arg-type]
        except rawpy.LibRawFileUnsupportedError:
            return None
        try:
            try:
                preview = raw.extract_thumb()
            except rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError:
                refuse_if_huge(raw.sizes.width * raw.sizes.height)
                return Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True))
            flip = raw.sizes.flip
        except rawpy.LibRawError as error:
            raise ReproError("the RAW file is damaged, or of a kind that is not supported") from error
    if isinstance(preview.data, bytes):
        opened = Image.open(content := io.BytesIO(preview.data), formats=["JPEG"])
        refuse_if_huge(opened.width * opened.height)
        picture = read_jpeg(opened, content, limit)
    else:
        picture = Image.fromarray(preview.data.squeeze())
    picture.getexif().setdefault(ExifTags.Base.Orientation, _ORIENTATION_OF_FLIP.get(flip, 1))
    return picture
