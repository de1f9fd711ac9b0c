import numpy as np
import pytest

from repro.evaluation import average_precision
from repro.feedback import Pool, Search, gaussian_process, manifold, parts
from repro.feedback.evidence import Evidence, Example
from repro.feedback.gaussian_process import GaussianProcess
from repro.feedback.graph import LINK_WEIGHTS, AnchorGraph
from repro.feedback.rankers import exact


def direct_posterior(kernel, evidence, noise, prior):
    everything = list(range(len(kernel)))
    inverse = np.linalg.inv(kernel.between(evidence.items, evidence.items) + noise * np.eye(len(evidence)))
    cross = kernel.between(everything, evidence.items).astype(float)
    mean = prior + cross @ inverse @ (evidence.signs - prior)
    return mean, kernel.between(everything, everything) - cross @ inverse @ cross.T


@pytest.mark.parametrize("name", ["rbf", "manifold"])
def test_updates_equal_the_textbook_formula(name, clusters):
    X, truth = clusters
    kernel = getattr(Pool(X), name)
    evidence = Evidence((Example(X[0] + 1), *range(150)), (True, *truth[:150]))
    found = GaussianProcess(kernel, 0.05, -0.8)
    for count in (1, 2, 30, 12, 151):
        mean, covariance = direct_posterior(kernel, evidence[:count], 0.05, -0.8)
        found.given(evidence[:count])
        np.testing.assert_allclose(found.mean, mean, atol=1e-4)
        np.testing.assert_allclose(found.variance, covariance.diagonal(), atol=1e-4)
        np.testing.assert_allclose(
            found.covariance([7, 199]), covariance[np.ix_([7, 199], [7, 199])], atol=1e-4
        )


@pytest.mark.parametrize("width", [1, 31, 32, 100])
def test_manifold_kernel_equals_its_formula_in_floats(width):
    kernel = Pool(np.random.default_rng(width).normal(size=(301, width))).manifold
    places, _, anchors, weights = kernel._points
    values, axes = np.linalg.eigh(kernel._graph.likeness.astype(float))
    graph = np.einsum("ij,ijk->ik", weights, (axes * values.clip(0) ** 0.5)[anchors])
    places = places / manifold.UNIT
    distances = np.linalg.norm(places[:, None] - places, axis=2) * 2 / 16 / kernel.median_distance
    expected = (1 - 0.05) * (1 + distances) ** -16.0 + 0.05 * graph @ graph.T
    found = kernel.between(range(301), range(301))
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(found.diagonal(), 1, atol=1e-3)
    assert np.linalg.eigvalsh(found).min() > -1e-4


def test_the_graphs_links_are_those_of_the_walk_among_all_rows():
    points = Pool(np.random.default_rng(0).normal(size=(200, 3))).normalized
    graph = AnchorGraph(points, anchors=20, components=6, time=4)
    links = graph._links(points, LINK_WEIGHTS).toarray().astype(float)
    values, axes = np.linalg.eigh(links / links.sum(axis=0) @ links.T)
    values, axes = values[-7:-1], axes[:, -7:-1]  # The last is the constant one.
    coordinates = axes * values**0.5 * np.exp(4 * values / 2)
    coordinates /= np.linalg.norm(coordinates, axis=1, keepdims=True)
    mixtures = np.zeros((200, 20))
    np.put_along_axis(mixtures, *graph(points), axis=1)
    np.testing.assert_allclose(mixtures @ graph.likeness @ mixtures.T, coordinates @ coordinates.T, atol=1e-3)


def test_threads_change_no_bit(monkeypatch):
    pool = Pool(np.random.default_rng(0).normal(size=(3001, 5)))
    evidence = Evidence(tuple(range(9)), (True, False, False) * 3)
    plain = GaussianProcess(pool.manifold, 0.05, -0.8).given(evidence).mean
    monkeypatch.setattr(parts, "CELLS_PER_PART", 1)
    monkeypatch.setattr(parts, "CELLS_PER_THREAD", 1)
    monkeypatch.setattr(parts, "thread_count", lambda: 3)
    assert np.array_equal(GaussianProcess(pool.manifold, 0.05, -0.8).given(evidence).mean, plain)


def test_settling_bounds_memory_and_keeps_the_remaining_rows_exact(monkeypatch, clusters):
    X, truth = clusters
    monkeypatch.setattr(gaussian_process, "KEPT_CELLS", 200 * 20)
    kernel, evidence = Pool(X).manifold, Evidence(tuple(range(70)), tuple(truth[:70]))
    found = GaussianProcess(kernel, 0.05, -0.8).given(evidence)
    mean, covariance = direct_posterior(kernel, evidence, 0.05, -0.8)
    assert (len(found.active), found._store.size) == (50, 200 * 20)
    np.testing.assert_allclose(found.mean[found.active], mean[found.active], atol=1e-4)
    np.testing.assert_allclose(found.covariance(list(range(200))), covariance, atol=1e-4)
    for count in (60, 41, 40, 20, 65):
        assert np.array_equal(
            found.given(evidence[:count]).mean,
            GaussianProcess(kernel, 0.05, -0.8).given(evidence[:count]).mean,
        )


def test_settling_costs_little_precision(monkeypatch):
    random = np.random.default_rng(1)
    classes = np.arange(4000) % 20
    pool, truth = Pool(random.normal(size=(20, 16))[classes] + random.normal(size=(4000, 16))), classes == 0

    def precision():
        search = Search(pool)
        search.label(0, True)
        for _ in range(30):
            rows = search.suggest(10)
            search.label_many(rows, truth[rows])
        return average_precision(truth, search.scores)

    exact = precision()
    monkeypatch.setattr(gaussian_process, "KEPT_CELLS", 4000 * 100)
    assert precision() > exact - 0.005


def test_leave_one_out_equals_refitting(clusters):
    X, truth = clusters
    kernel, evidence = Pool(X).rbf, Evidence(tuple(range(20)), tuple(truth[:20]))
    predicted, deviations = GaussianProcess(kernel, 0.05, -0.8).given(evidence).factor.leave_one_out(12)
    for row in range(12):
        others = [other for other in range(12) if other != row]
        mean, covariance = direct_posterior(kernel, Evidence(tuple(others), tuple(truth[others])), 0.05, -0.8)
        assert (predicted[row], deviations[row] ** 2) == pytest.approx(
            (mean[row], covariance[row, row] + 0.05)
        )


@pytest.mark.parametrize("as_examples", [False, True])
def test_settled_rows_wake_when_the_user_adds_another_look(as_examples, monkeypatch):
    random = np.random.default_rng(0)
    cluster = np.arange(20_000) % 100
    X = 2 * random.normal(size=(100, 16))[cluster] + random.normal(size=(20_000, 16))
    monkeypatch.setattr(gaussian_process, "KEPT_CELLS", 20_000 * 60)
    search = Search(X)
    search.label(0, True)
    for _ in range(30):
        rows = search.suggest(10)
        search.label_many(rows, cluster[rows] == 0)
    other = max(range(1, 100), key=lambda number: -search.scores[cluster == number].mean())
    for row in np.flatnonzero((cluster == other) & search.state.available)[:5]:
        search.add_example(X[row]) if as_examples else search.label(row, True)
        search.suggest(10)
    assert np.isin(cluster[search.ranking()[:400]], [0, other]).mean() > 0.97

    reopened = Search(search.pool)
    for item, relevant in search.answers:
        reopened.label(item, relevant) if isinstance(item, int) else reopened.add_example(item.values)
    assert np.array_equal(reopened.scores, search.scores) and reopened.suggest(10) == search.suggest(10)


@pytest.mark.parametrize("seed", range(6))
def test_any_way_to_the_same_answers_gives_the_same_settled_state(seed, monkeypatch, clusters):
    X, truth = clusters
    monkeypatch.setattr(gaussian_process, "KEPT_CELLS", 200 * 20)
    monkeypatch.setattr(gaussian_process, "_CHANGES", 8)
    random, pool = np.random.default_rng(seed), Pool(X)
    search = Search(pool)
    search.label_many(range(30), truth[:30])
    for _ in range(60):
        for action in random.choice(["new", "change", "undo", "skip"], 2, p=[0.5, 0.25, 0.22, 0.03]):
            row = random.choice(list(search.labels) if action != "new" else len(X))
            if action == "undo":
                search.undo(random.integers(1, 4))
            elif action == "skip":
                search.skip(row)
            else:
                search.label(row, not search.labels.get(row, truth[row] == (random.random() < 0.2)))
        state = search.state
        found = exact.posterior(state)
        fresh = GaussianProcess(pool.manifold, found.noise, -1).given(state.evidence, state.changes)
        assert np.array_equal(found.active, fresh.active)
        np.testing.assert_allclose([found.mean, found.variance], [fresh.mean, fresh.variance], atol=1e-5)
        mean = direct_posterior(pool.manifold, state.evidence, found.noise, -1)[0]
        np.testing.assert_allclose(found.mean[found.active], mean[found.active], atol=1e-3)


def test_a_changed_answer_and_its_undo_reach_settled_rows_without_starting_again(monkeypatch):
    random, clusters = np.random.default_rng(0), np.arange(4000) % 40
    X = 5 * random.normal(size=(40, 8))[clusters] + random.normal(size=(4000, 8))
    monkeypatch.setattr(gaussian_process, "KEPT_CELLS", 4000 * 45)
    search = Search(X)
    rows = [*range(40), *(row for row in range(40, 150) if clusters[row] != 1)]
    search.label_many(rows, clusters[rows] == 0)
    before = search.scores
    assert np.isin(np.flatnonzero(clusters == 1), exact.posterior(search.state).active).mean() < 0.9
    monkeypatch.delattr(GaussianProcess, "_restart")
    search.label(1, True)
    search.label(1, True)  # Given twice, it is believed.
    assert (clusters[search.ranking()[:200]] == 1).sum() > 90
    search.undo(2)
    np.testing.assert_allclose(search.scores, before, atol=1e-6)
