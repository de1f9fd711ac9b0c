"""The parts of `classic` against hand calculations and peers, and the whole by what it retrieves."""

import numpy as np
import pytest
from scipy import linalg, ndimage
from skimage import data
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import normalize

from repro import datasets, features
from repro.features import patterns
from repro.features.classic import GAINS, _matrix_root, blocks, soft_histogram
from repro.features.pyramid import blur, pyramid
from repro.features.scaling import Whitening
from repro.images import shrink


def test_soft_histogram_shares_a_pixel_among_its_nodes_and_clips():
    maps = [np.array([0.125, 7]), np.array([0, 1]), np.array([0.5, -1])]
    expected = np.zeros((3, 2, 2))
    expected[0, 0], expected[1, 0], expected[2, 1, 0] = 3 / 16, 1 / 16, 1 / 2
    np.testing.assert_allclose(soft_histogram(maps, (3, 2, 2)), expected)
    assert soft_histogram(maps, (3, 2, 2), np.array([False, True])).sum() == 1 / 2


def test_blur_is_the_binomial_filter():
    plane = np.random.default_rng(0).random((7, 10))
    expected = ndimage.correlate(plane, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest")
    np.testing.assert_allclose(blur(plane, step=2), expected[::2, ::2])


def test_greys_have_no_colour_and_white_has_full_lightness():
    planes = pyramid(np.array([[[255] * 3, [90] * 3]], np.uint8))[0].planes
    np.testing.assert_allclose(planes[1:], 0, atol=1e-5)
    assert planes[0, 0, 0] == pytest.approx(1, abs=0.002)


def test_patterns_of_one_dark_spot_and_of_a_mirror_image():
    plane = np.ones((3, 3))
    plane[1, 1] = 0
    shares = patterns.binary_patterns(plane, 0.1, patterns.ALL)
    assert (shares[0], shares[-1]) == (8 / 9, 1 / 9)
    plane = np.random.default_rng(0).random((20, 20))
    for bins in (patterns.ALL, patterns.UNIFORM):
        mirrored = patterns.binary_patterns(plane[:, ::-1], 0, bins)
        np.testing.assert_array_equal(patterns.binary_patterns(plane, 0, bins), mirrored)


def test_matrix_roots_keep_their_distances():
    first, second = (np.cov(rows) for rows in np.random.default_rng(0).random((2, 4, 30)))
    found = np.linalg.norm(_matrix_root(first, 2) - _matrix_root(second, 2))
    assert found == pytest.approx(np.linalg.norm(linalg.sqrtm(first) - linalg.sqrtm(second)))


def test_whitening_goes_half_way():
    raw = (np.random.default_rng(0).normal(size=(200, 12)) * np.arange(1, 13)).astype(np.float32)
    found = Whitening().fit(raw).transform(raw)
    scores = PCA().fit_transform(raw)
    expected = normalize(scores / np.sqrt(scores.std(axis=0)))
    assert found.shape == (200, 256)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-4)


def test_odd_shapes_and_flat_pictures_give_finite_vectors():
    photo = data.coffee()
    assert set(blocks(photo)) == set(GAINS)
    for image in (photo[:1, :1], photo[:1], photo[:, :1], photo[:5, :3], photo * 0, photo | 255):
        vector = features.classic(image)
        assert vector.shape == (2337,) and vector.dtype == np.float32 and np.isfinite(vector).all()
    np.testing.assert_array_equal(features.classic(photo), features.classic(shrink(photo)))


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_tiny_collection_still_finds_an_outside_copy(size):
    photos = datasets.load("crops").subset(np.arange(size) * 100)
    index = features.index(photos, "classic")
    query = index.vector(photos.image(size - 1)[2:, 2:])
    assert pairwise_distances(query, index.matrix).argmin() == size - 1


def test_neighbours_share_a_class_more_often_than_by_niu_features():
    photos = datasets.load("crops").subset(np.arange(0, 600, 4))

    def precision(name):
        nearest = pairwise_distances(features.extract(photos, name)).argsort(axis=1)[:, 1:9]
        return (photos.labels[nearest] == photos.labels[:, None]).mean()

    assert precision("classic") > precision("color_texture")
