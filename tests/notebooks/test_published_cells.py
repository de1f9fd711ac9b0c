"""A few cells of each paper's tables, as version 0.1.0 published them, from the real data."""

import pytest

from repro import FBoost, Method, VBoost, cross_validate, datasets, features, simulate
from repro.boosting import GreedyExemplars
from repro.evaluation import kernel_width
from repro.feedback import Pool

pytestmark = pytest.mark.real_data


def test_howes_tables_1_and_2():
    photos, corel5k = datasets.load("corel10k"), datasets.load("corel5k")
    methods = {"control": GreedyExemplars(), "vboost": VBoost(), "fboost": FBoost()}
    tiger = cross_validate(photos, photos.members("tigers"), methods, features="histogram", stages=[1, 500])
    areas = 100 * tiger.pivot_table("value", "method", "round", sort=False)
    assert areas[500].tolist() == pytest.approx([47.3, 47.8, 71.6], abs=0.05)
    assert areas[1].tolist()[1:] == pytest.approx([3.6, 1.0], abs=0.05)

    church = corel5k.members("church") | corel5k.members("cathedral")
    results = cross_validate(corel5k, church, methods, features="correlogram")
    assert (100 * results.groupby("method", sort=False)["value"].mean()).tolist() == pytest.approx(
        [6.1, 5.5, 2.9], abs=0.05
    )


def precision(dataset, feature, methods, beta, **protocol):
    collection = datasets.load(dataset)
    X = features.extract(collection, feature)
    width = kernel_width(X, collection.labels)
    assert width == pytest.approx(beta, rel=1e-5)
    results = simulate(Pool(X, width), collection.labels, methods, **protocol)
    return (
        results[results["round"] == protocol["rounds"]].groupby("method", sort=False)["value"].mean().tolist()
    )


# Another processor rounds differently, which can change a pick.
def test_nius_table_1():
    methods = {"svm_al": "svm_al", "quire": Method("quire", options={"ridge": 0.01})}
    methods["asymmetric"] = Method("asymmetric", options={"radius": 1})
    found = precision("usps", "pixels", methods, 61.7933, rounds=1, metrics="P@100")
    assert found == pytest.approx([0.905, 0.913, 0.967], abs=0.004)


def test_nius_table_4():
    methods = {"svm_al": "svm_al", "asymmetric": Method("asymmetric", options={"radius": 1 / 8})}
    found = precision("corel10k", "color_texture", methods, 1.32759, rounds=4, metrics="P@20")
    assert found == pytest.approx([0.726, 0.781], abs=0.004)
