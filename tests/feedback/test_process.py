import numpy as np
import pytest

from repro.experiments.metrics import average_precision
from repro.feedback import Pool, Search, blend, process, threads
from repro.feedback.evidence import Evidence
from repro.feedback.process import Process


def direct_posterior(kernel, evidence, noise, prior):
    everything = list(range(len(kernel)))
    inverse = np.linalg.inv(kernel.between(evidence.items, evidence.items) + noise * np.eye(len(evidence)))
    cross = kernel.between(everything, evidence.items).astype(float)
    mean = prior + cross @ inverse @ (evidence.signs - prior)
    return mean, kernel.between(everything, everything) - cross @ inverse @ cross.T


@pytest.mark.parametrize("name", ["rbf", "blend"])
def test_updates_equal_the_textbook_formula(name, clusters):
    X, truth = clusters
    kernel = getattr(Pool(X), name)
    evidence = Evidence(((X[0] + 1).tobytes(), *range(150)), (True, *truth[:150]))
    found = Process(kernel, 0.05, -0.8)
    for count in (1, 2, 30, 12, 151):
        mean, covariance = direct_posterior(kernel, evidence[:count], 0.05, -0.8)
        found.given(evidence[:count])
        np.testing.assert_allclose(found.mean, mean, atol=1e-4)
        np.testing.assert_allclose(found.variance, covariance.diagonal(), atol=1e-4)
        np.testing.assert_allclose(
            found.covariance([7, 199]), covariance[np.ix_([7, 199], [7, 199])], atol=1e-4
        )


@pytest.mark.parametrize("width", [1, 31, 32, 100])
def test_blend_kernel_equals_its_formula_in_floats(width):
    kernel = Pool(np.random.default_rng(width).normal(size=(301, width))).blend
    places, graph = (part / blend.UNIT for part in kernel._points[:2])
    distances = np.linalg.norm(places[:, None] - places, axis=2) * blend.UNIT * kernel._rate
    expected = (1 - blend.GRAPH_SHARE) * (1 + distances) ** -16.0 + blend.GRAPH_SHARE * graph @ graph.T
    found = kernel.between(range(301), range(301))
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(found.diagonal(), 1, atol=1e-3)
    assert np.linalg.eigvalsh(found).min() > -1e-4


def test_threads_change_no_bit(monkeypatch):
    pool = Pool(np.random.default_rng(0).normal(size=(1001, 5)))
    evidence = Evidence(tuple(range(9)), (True, False, False) * 3)
    plain = Process(pool.blend, 0.05, -0.8).given(evidence).mean
    monkeypatch.setattr(threads, "WORTH_THREADS", 0)
    assert np.array_equal(Process(pool.blend, 0.05, -0.8).given(evidence).mean, plain)


def test_settling_bounds_memory_and_keeps_the_remaining_rows_exact(monkeypatch, clusters):
    X, truth = clusters
    monkeypatch.setattr(process, "KEPT_CELLS", 200 * 20)
    kernel, evidence = Pool(X).blend, Evidence(tuple(range(70)), tuple(truth[:70]))
    found = Process(kernel, 0.05, -0.8).given(evidence)
    mean, covariance = direct_posterior(kernel, evidence, 0.05, -0.8)
    assert (len(found.rows), found._store.size) == (50, 200 * 20)
    np.testing.assert_allclose(found.mean[found.rows], mean[found.rows], atol=1e-4)
    np.testing.assert_allclose(found.covariance(list(range(200))), covariance, atol=1e-4)
    for count in (60, 41, 40, 20, 65):
        assert np.array_equal(
            found.given(evidence[:count]).mean, Process(kernel, 0.05, -0.8).given(evidence[:count]).mean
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
    monkeypatch.setattr(process, "KEPT_CELLS", 4000 * 100)
    assert precision() > exact - 0.005


def test_leave_one_out_equals_refitting(clusters):
    X, truth = clusters
    kernel, evidence = Pool(X).rbf, Evidence(tuple(range(20)), tuple(truth[:20]))
    _, predicted = Process(kernel, 0.05, -0.8).given(evidence).leave_one_out(12)
    for row in range(12):
        others = [other for other in range(12) if other != row]
        mean, _ = direct_posterior(kernel, Evidence(tuple(others), tuple(truth[others])), 0.05, -0.8)
        assert predicted[row] == pytest.approx(mean[row])
