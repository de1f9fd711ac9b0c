from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score, precision_recall_curve

from repro import ReproError, compare
from repro.evaluation import (
    Claim,
    Comparison,
    Estimate,
    average_precision,
    interval,
    precision_at,
    precision_at_recalls,
)
from repro.reporting import Run

rankings = st.lists(st.tuples(st.booleans(), st.integers(0, 3)), max_size=5).map(
    lambda rest: [(True, 1), *rest]
)


@given(rankings)
def test_average_precision_equals_scikit_learn(pairs):
    relevant, scores = map(np.array, zip(*pairs, strict=True))
    assert average_precision(relevant, scores) == pytest.approx(average_precision_score(relevant, scores))
    assert average_precision(relevant.astype(int), scores) == average_precision(relevant, scores)


@pytest.mark.parametrize(
    ("metric", "more", "expected"),
    [(average_precision, [], 0.75), (precision_at, [[2]], 0.5), (precision_at_recalls, [[1]], 0.5)],
)
def test_metrics_take_labels_as_numbers_but_refuse_classes(metric, more, expected):
    scores = np.array([4, 3, 2, 1])
    for labels in [True, False, False, True], [1, 0, 0, 1], [1.0, 0, 0, 1], [1, -1, -1, 1]:
        assert metric(np.array(labels), scores, *more) == pytest.approx(expected)
    for labels in [2, 1, 1, 2], [1, 0, -1, 1], ["a", "b", "b", "a"]:
        with pytest.raises(ReproError, match="True and False"):
            metric(np.array(labels), scores, *more)


@given(rankings, st.integers(1, 7))
def test_precision_is_the_mean_over_all_orders_of_ties(pairs, scope):
    tops = [sorted(order, key=lambda pair: -pair[1])[:scope] for order in permutations(pairs)]
    relevant, scores = map(np.array, zip(*pairs, strict=True))
    assert precision_at(relevant, scores, [scope])[0] == pytest.approx(np.array(tops)[..., 0].mean())


@pytest.mark.parametrize(
    ("intervals", "needed", "verdict"),
    [
        ([(1, 2), (3, 4)], None, "holds"),
        ([(1, 2), (-1, 4)], None, "inconclusive"),
        ([(0, 0)], None, "inconclusive"),
        ([(1, 2), (-9, 9), (-2, -1)], None, "does not hold"),
        ([(1, 2), (1, 2), (-2, -1)], 2, "holds"),
        ([(1, 2), (-9, 9), (-2, -1)], 2, "inconclusive"),
        ([(1, 2), (-2, -1), (-2, -1)], 2, "does not hold"),
    ],
)
def test_the_rule(intervals, needed, verdict):
    comparisons = [Comparison("", Estimate(np.mean(interval), *interval)) for interval in intervals]
    assert Claim("X1", "", "", comparisons, needed).verdict == verdict


@given(rankings)
def test_the_curve_equals_scikit_learns(pairs):
    relevant, scores = map(np.array, zip(*pairs, strict=True))
    precision, recall, _ = precision_recall_curve(relevant, scores)
    recalls = np.arange(1, 13) / 12
    expected = precision[::-1][np.searchsorted(recall[::-1], recalls - 1e-9)]
    np.testing.assert_allclose(precision_at_recalls(relevant, scores, recalls), expected)


def series(values, *names):
    return pd.Series(np.ravel(values), pd.MultiIndex.from_product(map(range, np.shape(values)), names=names))


def test_resampling_classes_sees_that_their_queries_agree():
    class_means = np.random.default_rng(0).normal(size=100)
    values = series(np.repeat(class_means[:, None], 10, axis=1), "class", "query")
    wide, narrow = interval(values), interval(values, resample_classes=False)
    assert wide.high - wide.low == pytest.approx(2 * 1.96 * class_means.std() / 10, rel=0.1)
    assert narrow.high - narrow.low == pytest.approx(0)


def test_classes_of_unequal_size_get_the_standard_error_of_their_queries():
    values = series(np.random.default_rng(0).normal(size=(3, 400)), "class", "query").iloc[350:]
    found = interval(values.sample(frac=1, random_state=0), resample_classes=False)
    np.testing.assert_allclose(found, values.mean() + 1.96 * values.sem() * np.array([0, -1, 1]), atol=0.006)


def test_an_interval_of_folds_by_hand():
    found = interval(series([[1.0, 3]] * 5, "replication", "fold"))  # s² = 2, so s / √2 = 1.
    np.testing.assert_allclose(found, 2 + stats.t.ppf(0.975, 5) * np.array([0, -1, 1]))


@pytest.mark.parametrize("n_concepts", [1, 5])
def test_intervals_cover_although_replications_reuse_the_pictures(n_concepts):
    rng, covered = np.random.default_rng(0), []
    for pictures in rng.normal(size=(400, n_concepts, 1, 40)):
        halves = rng.permuted(pictures.repeat(5, axis=1), axis=2).reshape(n_concepts, 5, 2, 20).mean(axis=3)
        found = interval(series(halves, "class", "replication", "fold"))
        covered.append(found.low < 0 < found.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_compare_pairs_by_query_whatever_the_order():
    hardness = series(np.random.default_rng(0).random((3, 20, 2)), "class", "query", "round")
    gains = 0.01 * (1 + hardness.index.get_level_values("round"))
    results = pd.concat({"a": hardness + gains, "b": hardness[::-1]}, names=["method"]).reset_index(
        name="value"
    )
    found = compare(results, "a", "b")
    assert list(found) == ["method", "round", "value", "difference", "low", "high"]
    np.testing.assert_allclose(found[["difference", "low", "high"]], [[0.01] * 3, [0.02] * 3])
    assert compare(results, ["a", "b"], "a", by=[])["difference"].tolist() == pytest.approx([0, -0.015])
    with pytest.raises(ReproError, match="Choose from: a, b"):
        compare(results, "a", "c")
    with pytest.raises(ReproError, match="same queries"):
        compare(results.assign(query=range(240)), "a", "b")


def test_a_verdict_that_another_reconstruction_reverses_says_so(tmp_path):
    def claim(low, high):
        return [Claim("N1", "text", "source", [Comparison("a − b", Estimate((low + high) / 2, low, high))])]

    holds, fails, unsure = claim(1, 2), claim(-2, -1), claim(-1, 1)
    for variations, resized, expected in [
        ({"narrow": unsure}, {"more queries": fails}, "holds"),
        (
            {"narrow": unsure, "wide": fails},
            {},
            "depends on the reconstruction (with ours: holds. It does not hold with: wide)",
        ),
    ]:
        table = Run(out=tmp_path).save_verdicts("n", holds, [], variations, resized)
        assert table.content.view.loc["N1", "verdict"] == expected


def test_a_claim_that_fails_only_through_a_broken_baseline_says_so(tmp_path):
    sides = [Comparison("a − b", Estimate(1.5, 1, 2)), Comparison("a − b_2", Estimate(-1.5, -2, -1))]
    for failed, expected in (["b"], "does not hold"), (["b_2"], "depends on the reconstruction"):
        table = Run(out=tmp_path).save_verdicts("n", [Claim("N1", "", "", sides)], [], {}, {}, failed)
        assert table.content.view.loc["N1", "verdict"].partition(" (")[0] == expected
