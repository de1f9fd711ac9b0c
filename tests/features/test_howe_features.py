"""Howe's four representations against hand calculations and naive versions."""

import colorsys
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import ndimage, sparse
from skimage import data

from repro import features
from repro.errors import ReproError
from repro.features.colors import quantize
from repro.features.correlogram import autocorrelogram
from repro.features.scaling import DeviationCut
from repro.features.stairs import SHAPE, TEXTURE_CUTS, segment
from repro.features.tieu_viola import BANKS, channels, plain_cascade
from repro.images import shrink

SIZES = {"histogram": 128, "correlogram": 512, "stairs": 19_200, "tieu_viola": 46_875}


@pytest.fixture(scope="module")
def photo():
    return shrink(data.astronaut()[:340])


def test_colours_are_equal_bins_of_hsv():
    pixels = np.random.default_rng(0).integers(0, 256, (3000, 3), np.uint8)
    pixels[:216] = list(product([0, 63, 64, 128, 192, 255], repeat=3))
    for pixel, color in zip(pixels.tolist(), quantize(pixels), strict=True):
        hue, saturation, value = (Fraction(x).limit_denominator(2000) for x in colorsys.rgb_to_hsv(*pixel))
        assert color == 16 * int(8 * hue) + 4 * min(int(4 * saturation), 3) + value // 64


def test_histogram_by_hand():
    vector = features.histogram(
        np.array([[[0, 0, 0], [255, 0, 0]], [[255, 0, 0], [255, 255, 255]]], np.uint8)
    )
    assert {color: vector[color] for color in np.flatnonzero(vector)} == {0: 0.25, 3: 0.25, 15: 0.5}


def test_correlogram_by_hand():
    found = autocorrelogram(np.array([[0, 0, 1], [0, 1, 1], [1, 1, 1]]), (1, 2))
    np.testing.assert_allclose(found[:2], [[6 / 24, 0], [20 / 48, 10 / 96]])
    assert not found[2:].any()


def test_correlogram_of_a_large_flat_picture_does_not_overflow():
    found = autocorrelogram(np.zeros((900, 900), int))[0]
    shifts = [
        [(y, x) for y in range(-d, d + 1) for x in range(-d, d + 1) if d in (abs(y), abs(x))]
        for d in (1, 3, 5, 7)
    ]
    np.testing.assert_allclose(
        found, [np.prod(1 - np.abs(ring) / 900, axis=1).mean() for ring in shifts], 1e-6
    )


@pytest.mark.parametrize("shape", [(1, 1), (1, 20), (20, 1), (5, 6), (17, 23)])
def test_correlogram_counts_every_pair(shape):
    image = np.random.default_rng(0).choice(np.array([0, 255], np.uint8), (*shape, 3))
    colors, places = quantize(image).ravel(), np.argwhere(np.ones(shape))
    apart = np.abs(places[:, None] - places).max(axis=2)
    expected = np.zeros((128, 4))
    for color, (ring, distance) in product(set(colors), enumerate((1, 3, 5, 7))):
        same = colors == color
        expected[color, ring] = (apart[same][:, same] == distance).sum() / (8 * distance * same.sum())
    np.testing.assert_allclose(features.correlogram(image), expected.ravel(), rtol=1e-6)


def test_stairs_of_a_flat_picture_is_one_smooth_central_patch():
    vector = features.stairs(np.full((30, 40, 3), (255, 0, 0), np.uint8))
    assert np.argwhere(vector.reshape(SHAPE)).tolist() == [[15, 0, 2, 2]]


def test_stairs_patch_by_patch(photo):
    grey = photo @ [0.299, 0.587, 0.114] / 255
    roughness = np.abs(grey - ndimage.median_filter(grey, 3, mode="nearest"))
    patches, expected = segment(photo), np.zeros(SHAPE)
    for patch in np.unique(patches):
        inside = patches == patch
        color = quantize(photo[inside].mean(axis=0).round().astype(np.uint8))
        texture = sum(roughness[inside].mean() > cut for cut in TEXTURE_CUTS)
        row, column = ((np.argwhere(inside).mean(axis=0) + 0.5) * 5 / grey.shape).astype(int)
        expected[color, texture, row, column] = 1
    np.testing.assert_array_equal(features.stairs(photo), expected.ravel())


@pytest.mark.parametrize(("bank", "squared"), [("3x3", False), ("3x3", True), ("laws", False)])
def test_tieu_viola_equals_the_plain_cascade(photo, bank, squared):
    expected = plain_cascade(channels(photo)[1:2].astype(float), bank, squared).ravel()
    np.testing.assert_allclose(
        features.tieu_viola(photo, bank, squared).reshape(3, -1)[1], expected, 1e-3, 1e-30
    )


def test_tieu_viola_is_three_levels_of_plain_filtering(photo, bank="3x3", squared=False):
    kernels = [np.outer(down, across) for across in BANKS[bank] for down in BANKS[bank]]
    found = features.tieu_viola(photo, bank, squared).reshape(3, 25, 25, 25)
    random = np.random.default_rng(0)
    for number in range(75):
        path = [number % 25, *random.integers(25, size=2)]
        path = np.roll(path, number // 25)
        plane = channels(photo)[number % 3].astype(float)
        for kernel in (kernels[step] for step in path):
            plane = np.abs(ndimage.correlate(plane, kernel / np.abs(kernel).sum(), mode="nearest"))
            plane = (plane**2 if squared else plane).reshape(len(plane) // 2, 2, -1, 2).mean(axis=(1, 3))
        assert found[number % 3, *path] == pytest.approx(plane.mean(), rel=1e-3, abs=1e-30)


def test_the_cut_keeps_only_outliers_and_streams():
    raw = np.random.default_rng(0).normal(1000, 1, (300, 20)).astype(np.float32)
    raw[:, 0] = 0.1
    cut = DeviationCut()
    for block in np.array_split(raw, 7):
        cut.partial_fit(block)
    scores = raw[:, 1:] - raw[:, 1:].mean(axis=0, dtype=float)
    scores /= scores.std(axis=0)
    found = cut.transform(raw)
    assert sparse.issparse(found) and found.nnz == (np.abs(scores) >= 2.5).sum() > 0
    np.testing.assert_allclose(found.toarray()[:, 1:], scores * (np.abs(scores) >= 2.5), atol=1e-3)
    assert (cut.transform(raw[5:6]) != found[[5]]).nnz == 0


@pytest.mark.parametrize("name", SIZES)
def test_any_shape_or_layout_gives_a_finite_vector_of_the_papers_size(name, photo):
    compute = getattr(features, name)
    for image in (photo[:1, :1], photo[:1], photo[:, :1], photo[:2, :3], np.zeros((2000, 2, 3), np.uint8)):
        vector = compute(image)
        assert vector.shape == (SIZES[name],) and vector.dtype == np.float32 and np.isfinite(vector).all()
    np.testing.assert_array_equal(compute(np.asfortranarray(photo)), compute(photo))
    np.testing.assert_array_equal(compute(data.astronaut()[:340]), compute(photo))


@pytest.mark.parametrize("name", SIZES)
def test_other_arrays_are_refused(name, photo):
    for image in (photo / 255, photo[..., 0], photo[:0], np.dstack([photo, photo[..., 0]])):
        with pytest.raises(ReproError, match="8-bit RGB"):
            getattr(features, name)(image)
