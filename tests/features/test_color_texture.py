import numpy as np
import pywt

from repro import datasets, features


def test_colour_parts_by_hand():
    image = np.zeros((40, 40, 3), np.uint8)
    image[:10] = (255, 52, 51)  # bins 4, 1 and 0
    vector = features.color_texture(image)
    assert vector.shape == (151,)
    assert {i: share for i, share in enumerate(vector[:125]) if share} == {0: 0.75, 105: 0.25}
    colour = np.array([255, 52, 51]) / 255
    np.testing.assert_allclose(vector[125:131], [*colour / 4, *colour * np.sqrt(3) / 4], rtol=1e-5)


def test_texture_equals_a_multilevel_transform():
    image = np.random.default_rng(0).integers(256, size=(64, 80, 3), dtype=np.uint8)
    coarse, *details = pywt.wavedec2(image @ [0.299, 0.587, 0.114] / 255, "db4", level=3)
    bands = [*(band for level in details[::-1] for band in level), coarse]
    expected = [value for band in bands for value in (np.abs(band).mean(), band.std())]
    np.testing.assert_allclose(features.color_texture(image)[131:], expected, rtol=1e-4)


def test_columns_span_zero_to_one():
    X = features.extract(datasets.load("crops").subset(np.arange(0, 600, 20)), "color_texture")
    assert set(X.min(axis=0).round(5)) == {0}
    assert set(X.max(axis=0).round(5)) == {0, 1}
