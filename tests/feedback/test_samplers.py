"""Each sampler against a peer, brute force or a hand calculation."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from repro.feedback import Pool, Search
from repro.feedback.rankers.laplace import laplace, neighbour_weights
from repro.feedback.samplers import klr_bmal
from repro.feedback.samplers.asymmetric import Propagation
from repro.feedback.samplers.quire import quire_values

BETA = 20.0


@pytest.fixture
def started(clusters):
    """A search with one full batch of labels, the full kernel, and scikit-learn's own RBF SVM."""
    X, truth = clusters

    def start(sampler, **options):
        search = Search(Pool(X, BETA), sampler, batch_size=10, sampler_options=options)
        search.label_many(range(10), truth[:10])
        f = SVC(C=100, gamma=1 / BETA).fit(X[:10], truth[:10]).decision_function(X)
        return search, rbf_kernel(X, gamma=1 / BETA), f

    return start


def test_quire_by_hand():
    search = Search(Pool([[0.0], [1.0], [0.5], [2.0]], beta=1.0), "quire")
    search.label_many([0, 1], [True, False])
    np.testing.assert_allclose(quire_values(search.state)[2:], [1.897578, 1.988824], atol=1e-6)


@pytest.mark.filterwarnings("ignore:The approximation of the inverse")
@pytest.mark.parametrize("ridge", [1.0, 0.1])
def test_quire_equals_scikit_activeml(ridge, clusters):
    from skactiveml.pool import Quire

    X, truth = clusters[0][:50], clusters[1][:50]
    search = Search(Pool(X, BETA), "quire", sampler_options={"ridge": ridge})
    search.label_many(range(12), truth[:12])
    peer = Quire(classes=[0, 1], lmbda=ridge, metric_dict={"gamma": 1 / BETA})
    picks, utilities = peer.query(X, np.where(np.arange(50) < 12, truth, np.nan), return_utilities=True)
    np.testing.assert_allclose(quire_values(search.state, ridge)[12:], -utilities[0, 12:], rtol=1e-9)
    assert search.suggest(1) == list(picks)


def test_svm_al_sees_a_refit_only_when_the_batch_is_full(started, clusters):
    search, _, f = started("svm_al")
    np.testing.assert_allclose(search.scores, f, atol=1e-4)
    expected = (10 + np.argsort(np.abs(f[10:]))).tolist()
    for row in expected[:10]:
        assert search.suggest(1) == [row]
        search.label(row, clusters[1][row])
    assert not np.allclose(search.scores, f, atol=0.01)
    assert search.suggest(10) != expected[10:20]


def test_diversity_equals_brute_force(started, clusters):
    search, kernel, f = started("svm_al_div")
    picks = []
    for _ in range(10):
        rest = set(range(10, 200)) - set(picks)
        picks.append(min(rest, key=lambda i: abs(f[i]) + max(kernel[i, picks], default=0)))
    assert search.suggest(10) == picks
    search.label_many(picks[:4], clusters[1][picks[:4]])
    assert search.suggest(6) == picks[4:]


@pytest.mark.parametrize(
    ("radius", "c", "use_density"), [(0.25, 0.9, True), (None, 0.9, True), (1, 0.2, False)]
)
def test_asymmetric_follows_equations_1_to_7(radius, c, use_density, started, clusters):
    X, truth = clusters
    search, kernel, f = started("asymmetric", radius=radius, c=c, use_density=use_density)
    density = kernel.sum(axis=1) / kernel.sum(axis=1).max() if use_density else np.ones(200)
    p, rest, mistakes = expit(f), set(range(10, 200)), 0
    for _ in range(9):
        k = min(rest, key=lambda i: abs(p[i] - 0.5))
        assert search.suggest(1) == [k]
        search.label(k, truth[k])
        rest.remove(k)
        wrong = truth[k] != (f[k] >= 0)
        mistakes += wrong
        alpha = (1 if radius is None else radius * BETA) * c**wrong / density[k]
        p = p + (truth[k] - p[k]) * np.exp(-np.square(X - X[k]).sum(axis=1) / alpha)
        np.testing.assert_allclose(
            Propagation(search.state, radius, c, use_density).certainty(), p, atol=1e-4
        )
    assert 0 < mistakes < 9


def test_klr_design_falls_to_the_known_optimum():
    # With A the identity, the optimum of sum e_r / q_r has q in proportion to sqrt(e).
    *_, (objective, design) = klr_bmal.design_steps(np.array([1.0, 4.0, 9.0]), np.eye(3))
    np.testing.assert_allclose(design, np.array([1, 2, 3]) / 6, atol=1e-4)
    assert objective == pytest.approx(36)
    random = np.random.default_rng(0)
    objectives = [value for value, _ in klr_bmal.design_steps(random.random(6), random.random((6, 80)) ** 4)]
    assert len(objectives) > 10
    assert (np.diff(objectives) < 0).all()


@pytest.mark.parametrize(("unit_length", "intercept"), [(True, True), (False, False)])
def test_klr_bmal_equals_a_plain_version(started, clusters, unit_length, intercept):
    search, kernel, _ = started("klr_bmal", eigenpairs=5, unit_length=unit_length, intercept=intercept)
    y, gram, alpha = clusters[1][:10], kernel[:10, :10] + intercept, np.zeros(10)
    for _ in range(50):  # Newton's method on the penalised log loss
        p = expit(gram @ alpha)
        alpha -= np.linalg.solve((p * (1 - p))[:, None] * gram + 0.01 * np.eye(10), p - y + 0.01 * alpha)
    g = kernel[10:, :10]
    w = expit((g + intercept) @ alpha) * expit(-(g + intercept) @ alpha)
    g = g / np.linalg.norm(g, axis=1, keepdims=True) if unit_length else g
    values, axes = np.linalg.eigh((g.T * w) @ g / len(g))
    *_, (_, design) = klr_bmal.design_steps(values[-5:], (w[:, None] * (g @ axes[:, -5:]) ** 2).T)
    assert search.suggest(5) == (10 + np.argsort(-design)[:5]).tolist()


def test_one_class_start_is_the_mean_kernel(clusters):
    search = Search(Pool(clusters[0], BETA), "svm_al")
    search.label_many([0, 5], [True, True])
    expected = 2 * rbf_kernel(clusters[0], clusters[0][[0, 5]], gamma=1 / BETA).mean(axis=1) - 1
    np.testing.assert_allclose(search.scores, expected, atol=1e-9)


@pytest.mark.parametrize("count", [2, 10, 150])
def test_logistic_ranker_equals_a_general_optimiser(count, clusters):
    search = Search(clusters[0], "margin")
    search.label_many(range(count), clusters[1][:count])
    X, signs = np.c_[search.pool.normalized, np.ones(200)], search.state.evidence.signs
    best = minimize(
        lambda w: np.logaddexp(0, -signs * (X[:count] @ w)).sum() + w @ w / 60, np.zeros(X.shape[1])
    )
    np.testing.assert_allclose(search.scores, X @ best.x, atol=2e-3)


def test_klr_bmal_leaves_a_start_that_has_no_negative(clusters):
    X, truth = clusters
    search = Search(Pool(X, BETA), "klr_bmal")
    search.label_many(np.flatnonzero(truth)[:10], [True] * 10)
    assert not truth[search.suggest(10)].all()


def test_quire_with_propagation_equals_a_plain_version(started, clusters):
    search, kernel, f = started("quire_propagation", ridge=0.5, radius=0.5)
    p, asked = expit(f), list(range(10))
    for _ in range(4):
        explained = kernel[asked] * np.linalg.solve(
            kernel[np.ix_(asked, asked)] + 0.5 * np.eye(len(asked)), kernel[asked]
        )
        values = (1 + np.abs(2 * p - 1)) ** 2 / (1.5 - explained.sum(axis=0))
        values[asked] = np.inf
        k = values.argmin()
        assert search.suggest(1) == [k]
        search.label(k, clusters[1][k])
        p, asked = p + (clusters[1][k] - p[k]) * kernel[k] ** 2, [*asked, k]


def test_laplace_scores_are_the_means_of_their_neighbours(clusters):
    search = Search(clusters[0], "margin", laplace)
    search.label_many(range(10), clusters[1][:10])
    weights, u = neighbour_weights(search.pool.normalized, 10), search.scores
    np.testing.assert_allclose(u[:10], search.state.evidence.signs, atol=1e-3)
    np.testing.assert_allclose(((weights @ u - 1e-3) / (weights.sum(axis=1) + 1e-3))[10:], u[10:], atol=1e-3)


def test_laplace_equals_graphlearning(clusters):
    graphlearning = pytest.importorskip("graphlearning")
    search = Search(clusters[0], "margin", laplace)
    search.label_many(range(10), clusters[1][:10])
    weights = graphlearning.weightmatrix.knn(
        search.pool.normalized.astype(float),
        10,
        knn_data=graphlearning.weightmatrix.knnsearch(search.pool.normalized.astype(float), 11, "brute"),
    )
    theirs = graphlearning.ssl.laplace(weights, tau=1e-3, tol=1e-9).fit(
        np.arange(10), clusters[1][:10].astype(int)
    )
    np.testing.assert_allclose(search.scores, 2 * theirs[:, 1] - 1, atol=2e-3)


def test_the_svm_on_our_kernel_is_scikit_learns(clusters):
    search = Search(clusters[0], "margin", "manifold_svm")
    search.label_many(range(20), clusters[1][:20])
    kernel = search.pool.manifold.to_rows(range(20), slice(None)).T
    expected = SVC(C=100, kernel="precomputed").fit(kernel[:20], clusters[1][:20]).decision_function(kernel)
    np.testing.assert_allclose(search.scores, expected, atol=1e-4)
    np.testing.assert_allclose(search.decision_function(clusters[0]), expected, atol=1e-3)
