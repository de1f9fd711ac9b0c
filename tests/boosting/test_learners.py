"""FBoost and VBoost against brute force, and as scikit-learn estimators."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from repro.boosting import FBoost, GreedyExemplars, PlainFBoost, VBoost, _stump_search
from repro.boosting.vboost import cone_axis
from repro.errors import ReproError

both = pytest.mark.parametrize("learner", [FBoost, VBoost])


def awkward_problem(seed):
    """Ties, zeros, both signs, constant columns and empty rows, in varying amounts."""
    rng = np.random.default_rng(seed)
    n_rows = rng.choice([12, 80, 700])
    y = rng.random(n_rows) < rng.choice([0.05, 0.5])
    y[:2] = True, False
    X = rng.normal(size=(n_rows, 7)) + 0.4 * y[:, None]
    X[:, 1] = X[:, 1].round()
    X[:, 2] = X[:, 2] > 1
    X[:, 3] = np.abs(X[:, 3]) + 1
    X[:, 4] = rng.choice([0, 3, -2])
    X *= rng.random(X.shape) < rng.choice([0.3, 1])
    return X.astype(rng.choice([np.float32, np.float64])), y


def least_error(values, y, weights):
    above = values[:, None] > np.append(np.unique(values), -np.inf)
    errors = weights @ (above != y[:, None])
    return min(errors.min(), (1 - errors).min())


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


@pytest.mark.parametrize("seed", range(24))
def test_every_stump_has_the_least_weighted_error(seed):
    X, y = awkward_problem(seed)
    model = FBoost(25, "balanced" if seed % 2 else "uniform").fit(X, y)
    for round_, weights in zip(range(len(model.signs_)), model.staged_sample_weights(X, y), strict=False):
        votes = (X[:, model.directions_[round_]] > model.thresholds_[round_]) == (model.signs_[round_] > 0)
        best = min(least_error(column, y, weights) for column in X.T)
        assert weights @ (votes != y) == pytest.approx(best, abs=1e-9)
        assert model.estimator_errors_[round_] == pytest.approx(best, abs=1e-9)


def test_stumps_stay_exact_over_many_rounds_and_blocks_of_bins():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 900))
    y = X[:, -5:].sum(axis=1) > 1
    model = FBoost(450).fit(X, y)
    order = X.argsort(axis=0)
    for error, weights in zip(model.estimator_errors_, model.staged_sample_weights(X, y), strict=False):
        errors = weights[~y].sum() + np.where(y, weights, -weights)[order].cumsum(axis=0)
        assert error == pytest.approx(min(errors.min(), 1 - errors.max()), abs=1e-9)
    assert len(model.signs_) == 450


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_plain_fast_and_threaded_find_the_same_stumps(seed, form, monkeypatch):
    X, y = awkward_problem(seed)
    X = np.hstack([X, X])  # The first of two equal columns wins, also when another thread has the second.
    weights = 1 + np.random.default_rng(seed).random(len(y))  # No two thresholds of a column tie.
    plain, fast = (learner(25).fit(form(X), y, weights) for learner in (PlainFBoost, FBoost))
    np.testing.assert_allclose(plain.estimator_errors_, fast.estimator_errors_, atol=1e-9)
    monkeypatch.setattr(_stump_search, "ENTRIES_PER_THREAD", 1)
    monkeypatch.setattr(_stump_search, "thread_count", lambda: 3)
    threaded = FBoost(25).fit(form(X), y, weights)
    assert np.array_equal(threaded.directions_, fast.directions_)
    assert np.array_equal(threaded.decision_function(X), fast.decision_function(X))


@pytest.mark.parametrize("seed", range(16))
def test_every_cone_has_the_bisecting_axis_and_the_best_threshold(seed):
    X, y = awkward_problem(seed)
    model = VBoost(25).fit(X, y)
    rows = unit(X.astype(float))
    for round_, weights in zip(range(len(model.signs_)), model.staged_sample_weights(X, y), strict=False):
        axis = unit(unit(weights[y] @ rows[y]) - unit(weights[~y] @ rows[~y]))
        np.testing.assert_allclose(model.directions_[round_], axis, atol=1e-8)
        best = least_error((rows @ axis).round(11), y, weights)
        assert model.estimator_errors_[round_] == pytest.approx(best, abs=1e-9)


def test_cone_axis_is_normal_to_the_bisector_whatever_the_lengths():
    np.testing.assert_allclose(cone_axis(np.array([5.0, 0]), np.array([0, 0.1])), [0.5**0.5, -(0.5**0.5)])
    assert not cone_axis(np.array([1.0, 2]), np.array([3.0, 6])).any()


def test_first_round_by_hand():
    model = FBoost(1).fit([[1], [2], [3], [4], [5]], [0, 0, 1, 1, 0])
    assert (model.thresholds_[0], model.signs_[0]) == (2.5, 1)
    np.testing.assert_allclose(model.decision_function([[0], [9]]), [-np.log(2), np.log(2)])


@both
@pytest.mark.parametrize("seed", range(8))
def test_dense_and_sparse_give_the_same_scores(learner, seed):
    X, y = awkward_problem(seed)
    dense, thin = learner(40).fit(X, y), learner(40).fit(sparse.csc_matrix(X), y)
    np.testing.assert_allclose(dense.decision_function(X), thin.decision_function(sparse.coo_array(X)))
    np.testing.assert_allclose(
        dense.graded_decision_function(X), thin.graded_decision_function(sparse.csr_array(X)), atol=1e-9
    )


@both
def test_repeated_sparse_entries_add_up_and_the_input_is_left_alone(learner):
    X = sparse.csr_array(([1.0, 2, 2, 0, 1, 1], [0, 0, 0, 0, 1, 1], [0, 2, 3, 5, 6]), shape=(4, 2))
    y = [1, 0, 1, 0]
    expected = learner(5).fit(X.toarray(), y).decision_function(X.toarray())
    np.testing.assert_allclose(learner(5).fit(X, y).decision_function(X), expected)
    assert X.nnz == 6


@both
def test_each_stage_is_the_shorter_fit_on_any_number_of_threads(learner):
    X, y = awkward_problem(0)
    with threadpool_limits(2):
        stages = list(learner(20).fit(X, y).staged_decision_function(X))
    with threadpool_limits(1):
        for rounds in (1, 7, 20):
            np.testing.assert_array_equal(stages[rounds - 1], learner(rounds).fit(X, y).decision_function(X))


@both
def test_balanced_weights_give_each_class_half(learner):
    X, y = np.eye(4), np.array([1, 0, 0, 0])
    first = next(learner(1, "balanced").fit(X, y).staged_sample_weights(X, y))
    np.testing.assert_allclose(first, [1 / 2, 1 / 6, 1 / 6, 1 / 6])


@both
def test_a_perfect_round_ends_the_fit_but_the_graded_score_still_ranks(learner):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2 == 0
    X = rng.normal(size=(400, 200)) + 0.5 * y[:, None]
    model = learner().fit(X[:4], y[:4])
    assert model.estimator_errors_.tolist() == [0]
    votes, graded = model.decision_function(X), model.graded_decision_function(X)
    assert len(set(votes)) == 2 and np.isfinite(votes).all()
    assert len(set(graded)) == 400 and np.abs(graded).max() <= 1
    assert roc_auc_score(y, graded) > max(0.9, roc_auc_score(y, votes))


@both
@pytest.mark.parametrize("value", [0, 1])
def test_nothing_to_learn_gives_zero_scores(learner, value):
    X = np.full((4, 2), value)
    model = learner().fit(X, [0, 1, 0, 1])
    assert model.decision_function(X).tolist() == model.graded_decision_function(X).tolist() == [0] * 4
    assert list(model.staged_decision_function(X)) == []


@both
def test_weights_survive_thousands_of_rounds(learner):
    X = np.random.default_rng(1).normal(size=(40, 3))
    y = (X > -0.6).all(axis=1)
    model = learner(4000).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    assert (model.predict(X) == y).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("low", [-1, 0, 1 + 2**-52])
def test_a_threshold_fits_between_neighbouring_numbers(dtype, low):
    X = np.array([[low], [np.nextafter(dtype(low), dtype(9))]], dtype)
    assert FBoost().fit(X, [0, 1]).predict(X).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("model", "y", "cause"),
    [
        (FBoost(0), [0, 1, 1], "n_estimators"),
        (VBoost(first_weights="even"), [0, 1, 1], "first_weights"),
        (FBoost(), [1, 1, 1], "one class"),
        (VBoost(), [0, 1, 2], "binary"),
        (GreedyExemplars("l2"), [0, 1, 1], "metric"),
    ],
)
def test_bad_input_names_its_cause(model, y, cause):
    with pytest.raises(ReproError, match=cause):
        model.fit(np.eye(3), y)


@pytest.mark.parametrize("model", [FBoost(20), VBoost(20), GreedyExemplars()], ids=repr)
def test_scikit_learn_contract(model):
    check_estimator(model, on_skip=None)
