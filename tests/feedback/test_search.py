import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_blobs, make_circles

from repro import ReproError, Search
from repro.evaluation import average_precision
from repro.feedback import Pool


def taught(X, truth, labels=30, **settings):
    search = Search(X, **settings)
    search.label(int(np.argmax(truth)), True)
    for _ in range(labels):
        (row,) = search.suggest(1)
        search.label(row, truth[row])
    return search


@pytest.mark.parametrize(
    "data",
    [
        load_digits(return_X_y=True),
        load_wine(return_X_y=True),
        load_breast_cancer(return_X_y=True),
        make_circles(600, noise=0.05, factor=0.4, random_state=0),
        make_blobs(900, 50, centers=9, random_state=0),
    ],
    ids=["digits", "wine", "cancer", "rings", "blobs"],
)
def test_defaults_work_on_unrelated_matrices(data):
    X, y = data
    searches = {label: taught(X, y == label) for label in np.unique(y)}
    assert np.mean([average_precision(y == label, s.scores) for label, s in searches.items()]) > 0.95
    ratios = [s.unseen_relevant / np.sum((y == label) & s.state.available) for label, s in searches.items()]
    factors = np.exp(np.abs(np.log(ratios)))
    assert np.median(factors) < 2 and factors.max() < 3


@pytest.mark.parametrize(("share", "gap"), [(0.001, 0.5), (0.9, 0.6)])
def test_the_unseen_estimate_suits_a_rare_hard_class_and_a_common_one(share, gap):
    random = np.random.default_rng(0)
    truth = random.random(20_000) < share
    search = taught(random.normal(size=(20_000, 32)) + gap * truth[:, None], truth, labels=96)
    assert search.unseen_relevant == pytest.approx(np.sum(truth & search.state.available), rel=0.3, abs=20)


@pytest.mark.parametrize("classes", [10, 100])
def test_a_run_of_yeses_does_not_make_the_whole_pool_seem_relevant(classes):
    X, y = make_blobs(10_000, 64, centers=classes, cluster_std=4, random_state=0)
    search = Search(X, goal="collect")
    search.label(0, True)
    for _ in range(4):
        search.label_many(picks := search.suggest(12), y[picks] == y[0])
    assert all(search.labels.values())
    assert 1 / 3 < search.unseen_relevant / (10_000 / classes - 49) < 3
    assert np.array_equal(search.probabilities > 0.5, y == y[0])


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, -1e4)])
@pytest.mark.parametrize("sampler", ["exact", "asymmetric"])
def test_units_do_not_matter(scale, shift, sampler, clusters):
    X, truth = clusters
    plain, moved = Search(X, sampler), Search((X * scale + shift).astype(np.float32), sampler)
    for search in (plain, moved):
        search.label_many(range(20), truth[:20])
    np.testing.assert_allclose(moved.scores, plain.scores, atol=0.02)


def test_a_cold_start_is_varied_and_seeded():
    X, y = make_blobs(1000, 20, centers=10, random_state=0)
    assert len(set(y[Search(X).suggest(10)])) >= 9
    assert (
        Search(X, random_state=1).suggest(10)
        == Search(X, random_state=1).suggest(10)
        != Search(X).suggest(10)
    )


@pytest.mark.parametrize("goal", ["teach", "collect"])
def test_a_burst_does_not_fill_a_grid(goal):
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 64))
    X[:1500] = X[0] + 0.02 * random.normal(size=(1500, 64))
    search = Search(X, goal=goal)
    search.label(0, True)
    assert sum(row < 1500 for row in search.suggest(12)) <= 1


def test_a_tight_class_is_not_taken_for_a_burst():
    X, y = make_blobs(900, 50, centers=9, random_state=0)
    search = Search(X, goal="collect")
    search.label(0, True)
    assert (y[search.suggest(12)] == y[0]).all()


def test_an_example_acts_like_the_row_it_copies(clusters):
    inside, outside = Search(clusters[0]), Search(clusters[0])
    inside.label(3, True)
    outside.add_example(sparse.csr_matrix(clusters[0][3]))
    np.testing.assert_allclose(outside.scores, inside.scores, atol=1e-3)
    assert outside.labels == {}


@pytest.mark.parametrize("sampler", ["exact", "asymmetric", "margin"])
def test_a_prior_ranks_until_labels_come_and_can_be_undone(sampler, clusters):
    search = Search(clusters[0], sampler)
    before, prior = search.scores, np.random.default_rng(0).permutation(200) / 1000
    search.add_prior(prior)
    assert np.array_equal(search.ranking(), np.argsort(-prior))
    assert len(search.suggest(5)) == 5
    search.undo()
    assert np.array_equal(search.scores, before)


def test_relabel_skip_and_ranking(clusters):
    search = Search(clusters[0])
    search.label_many([0, 1, 2, 3], [True, True, False, True])
    search.label(1, False)
    search.skip(3)
    assert search.labels == {0: True, 1: False, 2: False}
    ranking = search.ranking()
    assert (ranking[0], set(ranking[-2:])) == (0, {1, 2})
    search.undo(2)
    assert search.labels == {0: True, 1: True, 2: False, 3: True}


def test_changing_what_was_returned_changes_nothing(clusters):
    search = taught(*clusters, labels=3)
    scores, chances = search.scores.copy(), search.probabilities.copy()
    search.scores[:], search.probabilities[:] = 0, 0
    assert np.array_equal(search.scores, scores)
    assert np.array_equal(search.probabilities, chances)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([[1, 2], [3, np.nan]], "NaN, first at row 1, column 1"),
        (sparse.csr_array([[0, 0], [np.inf, 0]]), "infinity, first at row 1, column 0"),
        (np.ones(5), r"shape \(pictures, features\), not \(5,\)"),
        (np.ones((5, 2, 2)), "shape"),
        (np.ones((0, 4)), r"not \(0, 4\)"),
        ([[1, 2], [3]], "equal length"),
        ([["a", "b"]], "real numbers"),
    ],
)
def test_a_bad_matrix_is_named(X, cause):
    with pytest.raises(ReproError, match=cause):
        Search(X)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda s: s.label(200, True), "no row 200"),
        (lambda s: s.label(-1, True), "at least 0"),
        (lambda s: s.label(1, -1), "True or False"),
        (lambda s: s.label(1, "no"), "True or False"),
        (lambda s: s.label_many([1, 999], [True, True]), "no row 999"),
        (lambda s: s.label_many([1, 2], [True]), "2 rows but 1 labels"),
        (lambda s: s.add_example(np.ones(3)), "8 features"),
        (lambda s: s.add_example(np.full(8, np.nan)), "NaN"),
        (lambda s: s.add_prior(np.ones(3)), "200 scores"),
        (lambda s: Search(s.pool, "best"), "Choose from: exact, asymmetric"),
        (lambda s: Search(s.pool, "quire", sampler_options={"c": 1}), "Choose from: ridge"),
        (lambda s: Search(s.pool, "quire", sampler_options={"ridge": -1}), "ridge=-1"),
        (lambda s: Search(s.pool, "asymmetric", sampler_options={"c": "0.9"}), "c='0.9'"),
        (lambda s: Search(s.pool, "asymmetric", sampler_options={"radius": np.nan}), "radius=nan"),
        (lambda s: Search(s.pool, ranker=Search), "an instance"),
        (lambda s: Search(s.pool, ranker=lambda state: [1]).scores, "must return 200 scores"),
        (lambda s: s.decision_function(np.ones((2, 3))), "8 features, not 3"),
        (lambda s: Search(s.pool, batch_size=0), "batch_size"),
    ],
)
def test_a_bad_call_is_named_and_loses_nothing(call, cause, clusters):
    search = Search(clusters[0])
    search.label(0, True)
    with pytest.raises(ReproError, match=cause):
        call(search)
    assert search.answers == [(0, True)]


@pytest.mark.parametrize("sampler", ["exact", "svm_al"])
@pytest.mark.parametrize("cell", [1e8, -1e8, -1e-9, -1.0])
def test_one_faulty_cell_changes_little(sampler, cell):
    random, truth = np.random.default_rng(0), np.arange(2000) < 100
    X = np.square(random.normal(size=(2000, 64)) + 1.5 * truth[:, None] * (np.arange(64) < 32))
    faulty = X.copy()
    faulty[1500, 3] = cell
    clean, found = Search(X, sampler), Search(faulty, sampler)
    for search in clean, found:
        search.label_many(range(90, 130), truth[90:130])
    assert np.abs(found.scores - clean.scores).mean() < 0.02


def test_threads_that_only_read_leave_the_scores_right():
    X = np.random.default_rng(0).normal(size=(20_000, 16))
    pool, expected = Pool(X), None
    for _ in range(6):
        search = Search(pool)
        search.label_many(range(60), X[:60, 0] > 0)
        with ThreadPoolExecutor(1 if expected is None else 4) as threads:
            list(threads.map(lambda n, s=search: s.suggest(5) if n % 2 else s.scores, range(4)))
        expected = search.scores if expected is None else expected
        assert np.array_equal(search.scores, expected)
    assert np.array_equal(pickle.loads(pickle.dumps(search)).scores, expected)


@pytest.mark.parametrize("sampler", ["exact", "svm_al"])
def test_memory_follows_the_job(sampler):
    wide = sparse.random_array((1000, 2**20), density=2e-5, rng=0, format="csr")
    tracemalloc.start()
    for X, count in (wide, 10), (np.random.default_rng(0).normal(size=(60_000, 4)), 50_000):
        search = Search(X, sampler)
        search.label_many(range(6), [True, False] * 3)
        assert len(search.suggest(count)) == count
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400e6
    with pytest.raises(ReproError, match="at most 20,000 labels"):
        search.label_many(range(30_000), [True] * 30_000)
    assert len(search.labels) == 6
