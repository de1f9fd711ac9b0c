import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from repro import datasets, features

pytestmark = pytest.mark.real_data


def test_usps():
    usps = datasets.load("usps")
    assert len(set(usps.ids)) == 11_000
    assert np.bincount(usps.labels).tolist() == [1100] * 10
    X = features.extract(usps, "pixels")
    nearest = NearestNeighbors(n_neighbors=1).fit(X).kneighbors(return_distance=False)[:, 0]
    assert (usps.labels[nearest] != usps.labels).sum() == 425
    # Upright and rightly named: a seven's bar is on top, and a zero is hollow.
    seven, zero = (X[usps.labels == digit].mean(axis=0).reshape(16, 16) for digit in (7, 0))
    assert seven[:4].sum() > 1.5 * seven[-4:].sum()
    assert zero[7:9, 7:9].mean() < 0.1


def test_corel10k():
    corel = datasets.load("corel10k")
    assert np.bincount(corel.labels).tolist() == [100] * 100
    assert corel.class_names[corel.labels[500]] == "tigers"
    assert np.array_equal(corel.image(4552), corel.image(4587))
    assert corel.image(9144).shape[2] == corel.image(5872).shape[2] == 3


def test_corel5k():
    corel = datasets.load("corel5k")
    assert (len(corel), len(corel.keywords), len(corel.class_names)) == (5000, 374, 50)
    assert (corel.keywords["church"] | corel.keywords["cathedral"]).sum() == 57


def test_voc():
    if not Path(os.environ["REPRO_MIRROR"], "voc2007.zip").is_file():
        pytest.skip("the mirror has no VOC")
    voc = datasets.load("voc2007")
    assert voc.classes.shape == (4952, 20) and voc.classes["person"].sum() == 2007
    dog = voc.subset([0]).boxes[0][0]  # 000001.xml: 48 to 195 across 353, and 240 to 371 down 500
    assert dog == ("dog", 47 / 353, 239 / 500, 195 / 353, 371 / 500, False)
