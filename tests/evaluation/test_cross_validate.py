"""Howe's protocol, against fits by hand."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from repro import FBoost, ReproError, VBoost, cross_validate
from repro.boosting import GoodExemplars, GreedyExemplars, MeanQuery
from repro.evaluation.folds import halves


def test_halves_split_both_classes_and_differ_between_replications():
    relevant = np.arange(100) < 10
    first, second = halves(relevant, 0, 0)
    assert sorted([*first, *second]) == list(range(100))
    assert (relevant[first].sum(), len(first)) == (5, 50)
    assert set(halves(relevant, 0, 1)[0]) != set(first)


@pytest.mark.parametrize("learner", [FBoost, VBoost])
def test_each_row_is_the_test_area_of_a_fit(learner, blobs):
    X, y = blobs[0], blobs[1] == 0
    results = cross_validate(X, y, {"m": learner(7, "balanced")}, replications=2, stages=[1, 7], seed=3)
    assert (
        list(results) == ["method", "replication", "fold", "round", "metric", "value"] and len(results) == 8
    )
    for row in results.itertuples():
        both = halves(y, 3, row.replication)
        train, test = both[row.fold], both[1 - row.fold]
        scores = learner(row.round, "balanced").fit(X[train], y[train]).decision_function(X[test])
        assert row.value == pytest.approx(average_precision_score(y[test], scores))


def test_any_estimator_learns_and_is_seeded(blobs, monkeypatch, tmp_path):
    methods = {
        "forest": RandomForestClassifier(20),
        "ridge": make_pipeline(StandardScaler(), Ridge()),
        "one": OneClassSVM(),
    }
    runs = []
    for cache in "ab":
        monkeypatch.setenv("REPRO_CACHE", str(tmp_path / cache))
        runs.append(cross_validate(*blobs, methods, replications=1, metrics=roc_auc_score))
    assert runs[0].equals(runs[1]) and set(runs[0]["class"]) == set(range(6))
    assert (runs[0].groupby("method")["value"].mean() > 0.7).all()


def test_another_metric_needs_no_new_fit(blobs, monkeypatch):
    X, y = blobs[0], blobs[1] == 2
    cross_validate(X, y, {"m": FBoost(3)})
    monkeypatch.setattr(FBoost, "fit", lambda *_: pytest.fail("fitted again"))
    assert (
        cross_validate(X, y, {"m": FBoost(3)}, metrics=lambda relevant, _: relevant.sum())["value"]
        .eq(50)
        .all()
    )


def test_empty_rows_score_chance():
    methods = {"control": GreedyExemplars(), "vboost": VBoost(3), "fboost": FBoost(3)}
    np.testing.assert_allclose(
        cross_validate(sparse.csr_array((80, 9)), np.arange(80) < 8, methods)["value"], 0.1
    )


def test_the_mean_of_two_clusters_is_a_poor_query():
    X = np.array([[1.0, 0]] * 20 + [[0, 1]] * 20 + [[1, 1]] * 40)
    results = cross_validate(
        X, np.arange(80) < 40, {"mean": MeanQuery(), "good": GoodExemplars()}, replications=1
    )
    found = results.groupby("method")["value"].mean()
    assert found["mean"] == 0.5 and found["good"] > 0.65


@pytest.mark.parametrize(
    ("y", "method", "cause"),
    [(np.arange(600) < 3, FBoost(), "at least 4 rows"), (np.arange(600) < 9, FBoost, "FBoost()")],
)
def test_bad_input_is_named(y, method, cause, blobs):
    with pytest.raises(ReproError, match=cause):
        cross_validate(blobs[0], y, {"m": method})
