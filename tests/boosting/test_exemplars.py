"""The control against a slow version built from scikit-learn's parts."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity, manhattan_distances

from repro.boosting import GreedyExemplars
from repro.errors import ReproError

SIMILARITY = {"cosine": cosine_similarity, "l1": lambda a, b: -manhattan_distances(a, b)}


def slow_choice(X, y, metric):
    matches = SIMILARITY[metric](X, X).round(9)
    np.fill_diagonal(matches, -1e9)
    chosen, reached = [], 0
    while True:
        areas = {
            row: round(average_precision_score(y, matches[[*chosen, row]].max(axis=0)), 12)
            for row in np.flatnonzero(y)
        }
        best = max(areas, key=areas.get)
        if areas[best] <= reached:
            return chosen
        chosen, reached = [*chosen, best], areas[best]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", SIMILARITY)
@pytest.mark.parametrize("seed", range(4))
def test_same_exemplars_and_scores_as_the_slow_version(seed, metric, form):
    rng = np.random.default_rng(seed)
    y = np.arange(60) < 12
    X = rng.normal(size=(60, 6)).round()
    X[:6, 0] += 3
    X[6:12, 1] -= 3
    X[-1] = 0
    model = GreedyExemplars(metric).fit(form(X), y)
    chosen = slow_choice(X, y, metric)
    assert model.exemplar_rows_.tolist() == chosen
    expected = SIMILARITY[metric](X[chosen], X).max(axis=0)
    np.testing.assert_allclose(model.decision_function(form(X)) + model.offset_, expected, atol=1e-6)
    assert GreedyExemplars(metric, 1).fit(form(X), y).exemplar_rows_.tolist() == chosen[:1]


def test_one_positive_is_its_own_exemplar():
    assert GreedyExemplars().fit(np.eye(3), [0, 1, 0]).decision_function(np.eye(3)).argmax() == 1


def test_too_many_pairs_are_refused():
    with pytest.raises(ReproError, match="at most 100,000,000"):
        GreedyExemplars().fit(np.ones((20_000, 1)), np.arange(20_000) % 2)
