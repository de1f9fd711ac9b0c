"""What every sampler and ranker must do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

from repro import ReproError, Search
from repro.evaluation import average_precision
from repro.feedback import RANKERS, SAMPLERS, Pool
from repro.feedback.evidence import Example

METHODS = [{"sampler": name} for name in SAMPLERS] + [{"goal": "collect"}]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: next(iter(method.values())))
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def play(search, truth, rounds, count):
    asked = []
    for _ in range(rounds):
        rows = search.suggest(count)
        asked += rows
        search.label_many(rows, truth[rows])
    return asked


@every_method
@pytest.mark.parametrize("count", [1, 7])
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_matrix])
def test_suggests_distinct_unanswered_rows(method, count, form, clusters):
    X, truth = clusters
    search = Search(form(X), batch_size=4, held_out=range(100, 200), **method)
    search.label(0, True)
    search.skip(5)
    asked = play(search, truth, 6, count)
    assert len(set(asked)) == 6 * count
    assert not set(asked) & {0, 5, *range(100, 200)}
    assert all(type(row) is int for row in asked)


@every_method
@pytest.mark.parametrize("copies", [3, 30])
def test_duplicates_with_contradicting_labels(method, copies, clusters):
    X = np.repeat(clusters[0][: 30 // copies], copies, axis=0)
    search = Search(X, batch_size=3, **method)
    assert sorted(play(search, np.arange(30) % 2 == 0, 8, 4)) == list(range(30))
    assert np.isfinite(search.scores).all()


@every_method
@pytest.mark.parametrize("label", [True, False])
def test_one_class_only(method, label, clusters):
    search = Search(clusters[0], batch_size=3, **method)
    assert len(set(play(search, np.full(200, label), 4, 3))) == 12
    assert np.isfinite(search.scores).all()


@every_method
@pytest.mark.parametrize("size", [1, 2, 4])
def test_pool_smaller_than_the_batch_then_used_up(method, size, clusters):
    search = Search(clusters[0][:size], **method)
    search.label(0, True)
    assert sorted(play(search, clusters[1], 1, 10)) == list(range(1, size))
    assert search.suggest(10) == []
    assert search.unseen_relevant == 0


@every_method
@given(st.lists(st.tuples(st.sampled_from("yyynnnsuer"), st.integers(0, 24)), max_size=25))
def test_state_is_a_function_of_the_answers(method, clusters, actions):
    pool = Pool(clusters[0][:60].astype(np.float32))
    search = Search(pool, batch_size=3, **method)
    for action, row in actions:
        if action in "yn":
            search.label(row, action == "y")
        elif action == "s":
            search.skip(row)
        elif action == "u":
            search.undo()
        elif action == "e":
            search.add_example(clusters[0][100 + row], row % 2 == 0)
        search.suggest(1 + row % 3)

    reopened = Search(pool.matrix, batch_size=3, **method)
    for item, relevant in search.answers:
        if isinstance(item, Example):
            reopened.add_example(item.values, relevant)
        elif relevant is None:
            reopened.skip(item)
        else:
            reopened.label(item, relevant)
    assert reopened.suggest(5) == search.suggest(5)
    assert np.array_equal(reopened.scores, search.scores)


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_ranker_learns_a_graded_ranking(ranker, form, clusters):
    X, truth = clusters
    search = Search(form(X), ranker=ranker)
    search.label_many(range(6), truth[:6])
    assert len(np.unique(search.scores)) > 150
    search.label_many(range(6, 40), truth[6:40])
    assert average_precision(truth[40:], search.scores[40:]) > 0.7  # Chance is 0.2.
    chances = search.probabilities[np.argsort(search.scores)]
    assert (np.diff(chances) >= 0).all()
    assert 0 <= chances[0] < chances[-1] <= 1


@pytest.mark.parametrize("ranker", [*RANKERS, SVC(), RandomForestClassifier(10), Ridge()], ids=str)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("labels", [0, 1, 30])
def test_a_row_from_outside_gets_the_score_of_its_copy_whatever_comes_with_it(ranker, form, labels, clusters):
    X, truth = clusters
    search = Search(form(X), ranker=ranker)
    search.label_many(range(labels), truth[:labels])
    np.testing.assert_allclose(search.decision_function(X), search.scores, atol=2e-3)
    np.testing.assert_allclose(search.decision_function(form(X[50:51])), search.scores[50], atol=2e-3)
    chances = search.predict_proba(form(X))
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert np.abs(chances[:, 1] - search.probabilities).mean() < 0.01


def test_an_estimator_ranks_as_if_fitted_by_hand_and_is_left_unfitted(clusters):
    X, truth = clusters
    search = Search(X, "margin", ranker := SVC(C=3))
    search.label_many(range(20), truth[:20])
    expected = SVC(C=3).fit(X[:20], truth[:20]).decision_function(X)
    np.testing.assert_allclose(search.scores, expected)
    assert search.suggest(1) == [20 + np.abs(expected[20:]).argmin()] and not hasattr(ranker, "support_")


@pytest.mark.parametrize(
    ("picks", "cause"),
    [
        ([5, 5], "row 5 twice"),
        ([0, 5], "Row 0 is already answered"),
        ([1, 5], "Row 1 is already answered"),
        ([2, 5], "Row 2 is held out"),
        ([4, 5, 6], "3 rows when asked for 2"),
        ([4], "1 rows when asked for 2"),
        ([4, 200], "no row 200"),
        ([4, -1], "at least 0"),
        ([4.0, 5.0], "whole number"),
        (None, "list of rows"),
    ],
)
def test_bad_picks_name_the_sampler(picks, cause, clusters):
    def careless(state, count):
        return picks

    search = Search(clusters[0], careless, held_out=[2])
    search.label(0, True)
    search.skip(1)
    with pytest.raises(ReproError, match=f"sampler careless.*{cause}"):
        search.suggest(2)


def test_a_sampler_may_scribble_on_its_state(clusters):
    def untidy(state, count):
        state.scores[:], state.available[:100] = 0, False
        return [state.random.choice(np.flatnonzero(state.available)) for _ in range(count)]

    search = Search(clusters[0], untidy)
    search.label(0, True)
    before = search.scores
    assert search.suggest(3) == search.suggest(3)
    assert np.array_equal(search.scores, before) and search.state.available.sum() == 199
