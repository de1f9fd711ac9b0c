"""The teaching widget shows the state of a real fit, and follows its controls."""

import numpy as np
import pytest

from repro import datasets, features
from repro.boosting import FBoost
from repro.widgets.boosting_demo import BoostingDemo


@pytest.fixture(scope="module")
def photos():
    return datasets.load("crops").subset(np.arange(0, 600, 3))


def test_stepping_redraws_and_the_history_is_the_fits(photos):
    X = features.extract(photos, "correlogram")
    demo = BoostingDemo(photos, X, np.flatnonzero(photos.labels == 0), "a $x^$ name", rounds=2)
    first = demo.picture.value
    demo.forward.click()
    assert demo.round.value == 2 and demo.forward.disabled and demo.picture.value != first
    demo.back.click()
    assert demo.picture.value == first

    y, history = photos.labels[demo.train] == 0, demo.histories["FBoost"]
    wrong = FBoost(1).fit(X[demo.train], y).predict(X[demo.train]) != y
    assert history.training_errors[1] == wrong.sum() > 0
    assert history.weights[1][wrong].sum() == pytest.approx(0.5)


def test_a_learner_that_stopped_keeps_its_last_round(photos):
    X = np.eye(12)[photos.labels]
    demo = BoostingDemo(photos, X, np.flatnonzero(photos.labels == 3))
    assert demo.figure(9).axes[0].get_title().startswith("FBoost, round 1 (its last): 0 training errors")
