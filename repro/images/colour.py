"""From a file's own colour space to opaque 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from repro.images.samples import to_8_bit

# By their numbers in ITU-T H.273: the curves that differ visibly from sRGB's, and the wide primaries.
LINEAR, PQ, HLG = 8, 16, 18
_TO_SRGB_PRIMARIES = {
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],  # BT.2020
    12: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],  # Display P3
}
_KNEE = 0.8  # Brighter light is compressed, where sRGB would clip the highlights of an HDR picture.


def opaque_8_bit(picture: Image.Image) -> Image.Image:
    """The picture in mode L, RGB or CMYK: the three that a colour profile can describe."""
    if picture.mode == "F" or picture.mode.startswith("I"):
        # Pillow's conversion clips these at 255, which turns a 16-bit picture white.
        values = np.array(picture)
        grey = to_8_bit(values)
        if "transparency" in picture.info:
            grey[values == picture.info["transparency"]] = 255
        return Image.fromarray(grey)
    if picture.has_transparency_data:
        mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        layer = picture.convert("RGBA")
        page = Image.new(mode, picture.size, "white")
        page.paste(layer, mask=layer)
        return page
    if picture.mode in ("L", "RGB", "CMYK"):
        return picture
    return picture.convert("L" if picture.mode == "1" else "RGB")


def to_srgb(picture: Image.Image, info: dict, code_points: tuple[int, int] | None) -> np.ndarray:
    """By the H.273 `code_points` of an HDR picture, or else an ICC profile, those code points or a gamma."""
    primaries, curve = code_points or (None, None)
    profile = info.get("icc_profile") if curve not in (PQ, HLG) else None
    if isinstance(profile, bytes) and (transform := _transform_to_srgb(profile, picture.mode)):
        return np.array(transform.apply(picture))
    pixels = np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))
    gamma = 1 if curve == LINEAR else None if code_points or "srgb" in info else info.get("gamma")
    gamma = gamma if gamma and abs(2.2 * gamma - 1) > 0.05 else None
    if not (gamma or curve in (PQ, HLG) or primaries in _TO_SRGB_PRIMARIES):
        return pixels
    light = _light(np.arange(256) / 255, curve, gamma).astype(np.float32)[pixels]
    if primaries in _TO_SRGB_PRIMARIES:
        light = light @ np.array(_TO_SRGB_PRIMARIES[primaries], np.float32).T
    if curve in (PQ, HLG):
        peak = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
        light *= (_KNEE + (1 - _KNEE) * np.tanh((peak - _KNEE) / (1 - _KNEE))) / peak
    light = light.clip(0, 1)
    return to_8_bit(np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light))


def _light(signal: np.ndarray, curve: int | None, gamma: float | None) -> np.ndarray:
    """Linear light, with 1 for the white of paper: 203 cd/m² in an HDR picture (ITU-R BT.2408)."""
    if curve == PQ:
        root = signal ** (32 / 2523)
        return (
            (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 299 / 16 * root)) ** (8192 / 1305) * 10_000 / 203
        )
    if curve == HLG:
        scene = np.where(signal > 0.5, (np.exp((signal - 0.55991) / 0.17883) + 0.28467) / 12, signal**2 / 3)
        return scene**1.2 * 1000 / 203
    if gamma:
        return signal ** (1 / gamma)
    return np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)


@lru_cache(maxsize=32)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or for another mode, which viewers ignore too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except OSError, ImageCms.PyCMSError:
        return None
