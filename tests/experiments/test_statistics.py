from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from repro.experiments.metrics import average_precision, precision_at
from repro.experiments.verdicts import Claim, Comparison, Estimate, bootstrap_mean

rankings = st.lists(st.tuples(st.booleans(), st.integers(0, 3)), max_size=5).map(
    lambda rest: [(True, 1), *rest]
)


@given(rankings)
def test_average_precision_equals_scikit_learn(pairs):
    relevant, scores = map(np.array, zip(*pairs, strict=True))
    assert average_precision(relevant, scores) == pytest.approx(average_precision_score(relevant, scores))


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


def test_resampling_classes_sees_that_their_queries_agree():
    class_means = np.random.default_rng(0).normal(size=100)
    values = np.repeat(class_means[:, None], 10, axis=1)
    wide, narrow = bootstrap_mean(values), bootstrap_mean(values, resample_classes=False)
    assert wide.high - wide.low == pytest.approx(2 * 1.96 * class_means.std() / 10, rel=0.1)
    assert narrow.high - narrow.low == pytest.approx(0)
