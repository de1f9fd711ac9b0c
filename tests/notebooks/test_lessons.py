"""Each answer to an exercise of the teaching notebooks, by its number."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from repro.evaluation import average_precision

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg")


@pytest.fixture(scope="module")
def boosting(play):
    return play("teach_boosting")


@pytest.fixture(scope="module")
def propagation(play):
    return play("teach_propagation")


def mistakes(lesson, t):
    return (lesson["rule"](t, lesson["points"]) > 0) != lesson["wanted"]


def test_the_lessons_vote_is_the_packages(boosting):
    toy, points = boosting["toy"], boosting["points"]
    for T, scores in enumerate(toy.staged_decision_function(points), 1):
        np.testing.assert_allclose(boosting["vote"](T, points), scores, atol=1e-9)
        boosting["show_toy"](T)


def test_boosting_1_to_3(boosting):
    toy, wrong = boosting["toy"], mistakes(boosting, 1)
    assert (len(wrong), wrong.sum(), mistakes(boosting, 2).sum()) == (20, 3, 4)
    assert toy.estimator_errors_[:2] == pytest.approx([0.15, 4 / 34])
    assert round(toy.estimator_weights_[0], 2) == 0.87 < toy.estimator_weights_[1]
    np.testing.assert_allclose(boosting["toy_weights"][1], np.where(wrong, 1 / 6, 1 / 34))


def test_boosting_4(boosting):
    for t, weights in enumerate(boosting["toy_weights"][1:], 1):
        assert weights[mistakes(boosting, t)].sum() == pytest.approx(0.5)


def test_boosting_5(boosting):
    wrong = np.array([mistakes(boosting, t) for t in (1, 2, 3)])
    assert wrong.any(axis=1).all() and wrong.sum(axis=0).max() == 1
    assert ((boosting["vote"](3, boosting["points"]) > 0) == boosting["wanted"]).all()


@pytest.mark.parametrize("name", ["FBoost", "VBoost"])
def test_boosting_6_and_7(boosting, name):
    y, train, test, votes = (boosting[key] for key in ("y", "train", "test", "votes"))
    for vote, weights in zip(votes[name], boosting["weights"][name], strict=True):
        expected = np.exp(-np.where(y, 1, -1) * vote)[train]
        np.testing.assert_allclose(weights, expected / expected.sum(), rtol=1e-6)
    assert len(set(votes[name][1])) <= 2 and len(votes[name]) == 41
    assert average_precision(y[test], votes[name][40][test]) > average_precision(
        y[test], votes[name][1][test]
    )
    for round_ in (1, 40):
        boosting["show"](round_)


def test_propagation_1(propagation):
    step, points = propagation["one_answer"](1), propagation["points"]
    reaches = np.linalg.norm(points - points[step["k"]], axis=1) / step["reach"]
    moved = (step["answer"] - step["before"][step["k"]]) * np.exp(-(reaches**2))
    np.testing.assert_allclose(step["after"] - step["before"], moved, atol=1e-9)


def test_propagation_2_and_3(propagation):
    surprises = []
    for pick in range(1, 19):
        plain, usual, low = (propagation["one_answer"](pick, c=c) for c in (1, 0.9, 0.1))
        surprises.append(plain["answer"] != plain["predicted"])
        assert plain["k"] == usual["k"] == low["k"]
        ratios = [step["reach"] / plain["reach"] for step in (usual, low)]
        assert ratios == pytest.approx([0.95, 0.32] if surprises[-1] else [1, 1], abs=0.005)
    assert 0 < sum(surprises) < 18


def test_propagation_4_and_the_whole_round(propagation):
    first_round, points = propagation["first_round"], propagation["points"]
    assert first_round(radius=1e-9).tolist() == first_round("svm_al").tolist()
    assert pdist(points[first_round()]).min() > 2 * pdist(points[first_round("svm_al")]).min()


def test_propagation_5(propagation):
    step = propagation["one_answer"](1, r=4)
    others = propagation["truth"] != step["answer"]
    assert (np.abs(step["after"] - step["before"])[others] > 0.1).mean() > 0.5
