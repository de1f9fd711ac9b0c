import io
import pickle
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from skimage import data

from repro import datasets
from repro.images import UnreadableImage, load_image, shrink

PHOTO = data.chelsea()[40:200, 100:340]
GREY = np.repeat(PHOTO[..., 1:2], 3, axis=2)


def encoded(picture, format, **options):
    file = io.BytesIO()
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(file, format, **options)
    return file.getvalue()


def loaded(content, side=None):
    return load_image(io.BytesIO(content), side)


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "JPEG2000"])
def test_format_comes_from_the_content(tmp_path, format):
    path = tmp_path / "é <b>&  a.JPG"
    path.write_bytes(encoded(PHOTO, format, **({} if format == "TIFF" else {"quality": 95})))
    image = load_image(path)
    assert image.dtype == np.uint8 and image.flags.writeable
    assert distance(image, PHOTO) < 4


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientation_is_applied_once(format, orientation):
    stored = Image.fromarray(shrink(PHOTO, 96))
    stored.getexif()[0x0112] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    options = {} if format == "TIFF" else {"quality": 90}
    content = encoded(stored, format, exif=stored.getexif().tobytes(), **options)
    assert distance(loaded(content), upright) < 5
    assert distance(loaded(content, 30), shrink(upright, 30)) < 5


@pytest.mark.parametrize(
    ("picture", "format"),
    [
        (GREY[..., 0], "PNG"),
        (GREY[..., 0].astype(np.uint16) * 257, "PNG"),
        (GREY[..., 0].astype(np.uint16) * 257, "PPM"),
        ((GREY[..., 0].astype(np.uint16) * 257).astype(">u2"), "TIFF"),
        (GREY[..., 0].astype(np.float32) / 255, "TIFF"),
        (GREY[..., 0].astype(np.float32), "TIFF"),
        (Image.fromarray(GREY[..., 0]).convert("P"), "PNG"),
        (Image.fromarray(GREY).convert("LA"), "PNG"),
    ],
)
def test_every_depth_of_grey_is_the_same(picture, format):
    np.testing.assert_array_equal(loaded(encoded(picture, format)), GREY)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk(format):
    assert distance(loaded(encoded(Image.fromarray(PHOTO).convert("CMYK"), format)), PHOTO) < 4


def test_colour_hidden_under_alpha_is_not_seen():
    layer = np.array([[[255, 0, 0, 0], [0, 0, 0, 51], [1, 2, 3, 255]]], np.uint8)
    assert loaded(encoded(layer, "PNG")).tolist() == [[[255] * 3, [204] * 3, [1, 2, 3]]]
    palette = Image.new("P", (1, 1), (255, 0, 0))
    assert loaded(encoded(palette, "GIF", transparency=0)).tolist() == [[[255] * 3]]
    assert loaded(encoded(np.full((1, 1), 7, np.uint16), "PNG", transparency=7)).tolist() == [[[255] * 3]]


def test_colour_profile_is_applied_and_a_damaged_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = srgb.replace(b"rXYZ", b"####").replace(b"bXYZ", b"rXYZ").replace(b"####", b"bXYZ")
    assert distance(loaded(encoded(PHOTO[..., ::-1], "PNG", icc_profile=red_for_blue)), PHOTO) < 0.1
    np.testing.assert_array_equal(loaded(encoded(PHOTO, "PNG", icc_profile=srgb)), PHOTO)
    np.testing.assert_array_equal(loaded(encoded(PHOTO, "PNG", icc_profile=b"junk")), PHOTO)


def test_damaged_exif_is_ignored():
    assert distance(loaded(encoded(PHOTO, "JPEG", exif=b"Exif\0\0junk" * 3)), PHOTO) < 5


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 3000), st.integers(1, 40), st.integers(1, 250), st.sampled_from(["JPEG", "PNG"]))
def test_any_shape_shrinks_alike_by_both_routes(width, height, side, format):
    image = np.full((height, width, 3), (200, 40, 90), np.uint8)
    small = loaded(encoded(image, format), side)
    assert max(small.shape[:2]) == min(side, max(width, height))
    assert distance(small, shrink(image, side)) < 2


def test_reduced_decoding_is_close_to_full_decoding():
    content = encoded(Image.fromarray(data.chelsea()).resize((2410, 1603)), "JPEG")
    assert distance(loaded(content, 192), shrink(loaded(content))) < 1.5


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF"])
@pytest.mark.parametrize("side", [None, 32])
def test_truncated_file_is_refused(format, side):
    content = encoded(PHOTO, format)
    with pytest.raises(UnreadableImage):
        loaded(content[: len(content) * 2 // 3], side)


@pytest.mark.parametrize("tail", [b"\xff\xd9", bytes(50_000)], ids=["end marker", "zeros"])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("side", [None, 32])
def test_truncated_jpeg_is_never_padded(tail, mode, side):
    content = encoded(Image.fromarray(PHOTO).convert(mode), "JPEG")
    with pytest.raises(UnreadableImage, match="truncated"):
        loaded(content[: len(content) // 2] + tail, side)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_complete_jpeg_may_be_grey_or_end_in_zeros(options):
    assert (loaded(encoded(np.full((50, 50, 3), 128, np.uint8), "JPEG", **options) + bytes(99)) == 128).all()


def test_200_megapixel_jpeg_loads():
    assert loaded(encoded(Image.new("L", (16320, 12240), 90), "JPEG"), 192).shape == (144, 192, 3)


@pytest.mark.parametrize("side", [17_000, 60_000])
def test_oversized_picture_is_refused_from_its_header(side):
    content = encoded(PHOTO, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    with pytest.raises(UnreadableImage, match="256 million pixels"):
        loaded(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


@pytest.mark.parametrize(
    ("content", "reason"), [(b"", "empty"), (b"<html>", "not a picture"), (None, "no such")]
)
def test_error_names_file_and_cause(tmp_path, content, reason):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(UnreadableImage, match=rf"a\.jpg: .*{reason}") as caught:
        load_image(tmp_path / "a.jpg")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.real_data
def test_the_corel_picture_with_a_blanked_sector_loads():
    assert datasets.load("corel10k").image(5872).shape == (126, 187, 3)


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


ALPHA, OPAQUE, ONE = {"extrasamples": ["unassalpha"]}, np.full(PHOTO.shape[:2], 255, np.uint8), GREY[..., 0]
TIFFS = {
    "12 bits": ((ONE * (4095 / 255)).astype(np.uint16), {"bitspersample": 12}, GREY),
    "16 bits in planes": (
        PHOTO.transpose(2, 0, 1) * np.uint16(257),
        {"photometric": "rgb", "planarconfig": "separate"},
        PHOTO,
    ),
    "16 bits, LZW tiles": (
        PHOTO * np.uint16(257),
        {"compression": "lzw", "tile": (32, 32), "predictor": True},
        PHOTO,
    ),
    "16 bits, white is 0": ((255 - ONE) * np.uint16(257), {"photometric": "miniswhite"}, GREY),
    "16 bits, signed": ((ONE * (32767 / 255)).astype(np.int16), {}, GREY),
    "16 bits, turned": (np.rot90(PHOTO) * np.uint16(257), {"extratags": [(274, "H", 1, 6)]}, PHOTO),
    "16 bits with alpha": (
        np.dstack([ONE, OPAQUE]) * np.uint16(257),
        {"photometric": "minisblack", **ALPHA},
        GREY,
    ),
    "16 bits, transparent": (np.dstack([PHOTO, 0 * ONE]) * np.uint16(257), ALPHA, PHOTO | 255),
    "32 bits": (ONE * np.uint32(0x01010101), {}, GREY),
    "float16": ((PHOTO / 255).astype(np.float16), {"photometric": "rgb"}, PHOTO),
    "float64": (ONE / 255, {}, GREY),
    "CMYK with alpha": (
        np.dstack([255 - PHOTO, 0 * ONE, OPAQUE]),
        {"photometric": "separated", **ALPHA},
        PHOTO,
    ),
    "big-endian BigTIFF": (PHOTO, {"bigtiff": True, "byteorder": ">"}, PHOTO),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_every_kind_of_tiff_is_read_whole_or_not_at_all(kind):
    values, options, expected = TIFFS[kind]
    content = tiff(values, **options)
    assert distance(loaded(content), expected) < 0.6
    with pytest.raises(UnreadableImage):
        loaded(content[: len(content) // 2])


def test_a_tiff_of_an_unsupported_kind_says_so():
    with pytest.raises(UnreadableImage, match="CIELAB colour with 16 bits"):
        loaded(tiff(PHOTO * np.uint16(257), photometric="cielab"))


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("source", [PHOTO, GREY])
def test_deep_jpeg_2000_keeps_its_whites(bits, source):
    picture = np.maximum(source, 255 * (np.arange(160) < 40)[:, None, None])
    values = (picture * ((2**bits - 1) / 255)).round().astype(np.uint16)
    content = imagecodecs.jpeg2k_encode(values[..., 0] if source is GREY else values, bitspersample=bits)
    assert distance(loaded(content), picture) < 0.1


@pytest.mark.parametrize("options", [{}, {"progressive": True}])
@pytest.mark.parametrize("side", [None, 32])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(options, side):
    content = encoded(PHOTO, "JPEG", quality=95, **options)
    np.testing.assert_array_equal(loaded(content[:-2], side), loaded(content, side))
    for cut in (len(content) // 3, -200):
        with pytest.raises(UnreadableImage, match="truncated"):
            loaded(content[:cut], side)


def test_a_png_may_have_long_metadata():
    text = PngImagePlugin.PngInfo()
    text.add_itxt("history", "step " * 10**6, zip=True)
    np.testing.assert_array_equal(
        loaded(encoded(PHOTO, "PNG", pnginfo=text, icc_profile=bytes(2**21))), PHOTO
    )


@pytest.mark.parametrize("filled", [False, True])
def test_a_phones_tiled_heic_is_refused_when_cut(filled):
    content = encoded(Image.fromarray(PHOTO).resize((768, 512)), "HEIF", tile_size=256)
    assert loaded(content).shape == (512, 768, 3)
    with pytest.raises(UnreadableImage, match="truncated"):
        loaded(content[: len(content) // 2].ljust(filled * len(content), b"\0"))


def test_light_is_read_by_the_curve_that_the_file_states():
    light = ((PHOTO / 255 + 0.055) / 1.055) ** 2.4
    wide = light @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]).T
    power, scene = (wide * 0.0203) ** 0.1593, (wide * 0.203) ** (1 / 1.2)
    pq = ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.844
    hlg = np.where(
        scene > 1 / 12, 0.17883 * np.log(np.abs(12 * scene - 0.28467)) + 0.55991, np.sqrt(3 * scene)
    )
    for curve, signal in (16, pq), (18, hlg):
        pixels = (255 * signal).round().astype(np.uint8)
        heic = encoded(
            pixels,
            "HEIF",
            quality=100,
            color_primaries=9,
            transfer_characteristics=curve,
            matrix_coefficients=9,
        )
        avif = imagecodecs.avif_encode(pixels, 95, primaries=9, transfer=curve, matrix=9)
        assert distance(loaded(heic), PHOTO) < 5 and distance(loaded(avif), PHOTO) < 5
    gamma = PngImagePlugin.PngInfo()
    gamma.add(b"gAMA", struct.pack(">I", 100_000))
    assert (
        distance(loaded(encoded((255 * light).round().astype(np.uint8), "PNG", pnginfo=gamma)), PHOTO) < 1.5
    )


def dng(preview, orientation):
    """As cameras write it: a small first page, with the sensor's mosaic below."""
    camera = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Model"),
        (274, "H", 1, orientation),
    ]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(preview[::8, ::8], subfiletype=1, subifds=2, extratags=camera)
        writer.write(np.full((320, 480), 9000, np.uint16), photometric="cfa", extratags=pattern)
        writer.write(preview, subfiletype=1, compression="jpeg", rowsperstrip=len(preview))
    return file.getvalue()


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_a_raw_file_gives_its_largest_preview_upright(orientation, turns, tmp_path):
    (tmp_path / "IMG_1.DNG").write_bytes(content := dng(PHOTO, orientation))
    assert distance(datasets.load(tmp_path).image(0), np.rot90(PHOTO, turns)) < 5
    with pytest.raises(UnreadableImage):
        loaded(content[:900])


def test_a_heic_preview_is_used_only_where_it_is_large_enough(tmp_path):
    halves = Image.fromarray(np.uint8([[[200, 30, 30], [30, 30, 200]]])).resize(
        (800, 600), Image.Resampling.NEAREST
    )
    exif = Image.Exif()
    exif[0x0112] = 6
    halves.save(
        file := tmp_path / "a.heic", thumbnails=[200], exif=exif.tobytes(), enc_params={"preset": "ultrafast"}
    )
    whole = load_image(file)
    assert whole.shape == (800, 600, 3)
    for side, expected in [(150, 200), (200, 200), (450, 800)]:
        found = load_image(file, side, roughly=True)
        assert found.shape == (expected, expected * 3 // 4, 3)
        assert np.abs(found.astype(int) - shrink(whole, expected)).mean() < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("length", [90, 100, 199, 200, 333, 2500])
def test_roughly_leaves_between_one_and_two_times_the_side(kind, length, tmp_path):
    Image.new("RGB", (length, length // 2)).save(tmp_path / "a", kind)
    assert min(length, 100) <= load_image(tmp_path / "a", 100, roughly=True).shape[1] < 200
