"""An answer that the others contradict."""

from functools import partial

import numpy as np

from repro import Method, Search, simulate
from repro.feedback.rankers.exact import exact

LOOKS = np.arange(600) // 100
X = 6 * np.random.default_rng(0).normal(size=(6, 8))[LOOKS] + np.random.default_rng(1).normal(size=(600, 8))


def taught(ranker=None):
    search = Search(X, ranker=ranker)
    search.label_many([*range(45), *range(100, 106), *range(200, 206)], [True] * 45 + [False] * 12)
    return search


def test_a_slip_is_offered_first_and_does_little_harm_until_it_is_confirmed():
    search, credulous = taught(), taught(partial(exact, doubt_slope=0))
    assert search.doubtful() == []
    before = search.scores[45:99]
    for each in (search, credulous):
        each.label(50, False)
    harm = [np.abs(each.scores[45:99] - before).max() for each in (search, credulous)]
    assert search.doubtful()[0] == 50 and harm[0] < harm[1] / 2
    np.testing.assert_allclose(search.decision_function(X), search.scores, atol=2e-3)
    search.label(50, False)
    assert 50 not in search.doubtful()
    np.testing.assert_allclose(search.scores, credulous.scores, atol=1e-4)


def test_one_example_of_a_new_look_is_believed():
    search, credulous = taught(), taught(partial(exact, doubt_slope=0))
    for each in (search, credulous):
        each.label(400, True)
    np.testing.assert_allclose(search.scores, credulous.scores, atol=1e-4)


def test_second_looks_cost_labels_and_mend_errors():
    def spent(relevant, scores, search):
        return len(search.answers)

    def wrong(relevant, scores, search):
        return sum(relevant[row] != label for row, label in search.labels.items())

    methods = {"once": Method(one_by_one=True), "twice": Method(one_by_one=True, second_looks=True)}
    results = simulate(X, LOOKS, methods, rounds=3, queries_per_class=3, errors=0.15, metrics=[spent, wrong])
    last = results.query("round == 3").pivot_table("value", "metric", "method")
    assert (
        last.loc["spent"].tolist() == [40, 40] and last.loc["wrong", "twice"] < last.loc["wrong", "once"] / 2
    )
