import pickle

import numpy as np
import pytest

from repro import Method, ReproError, Search, simulate
from repro.datasets.collection import Box
from repro.datasets.demo import collages
from repro.evaluation import average_precision, query_alone
from repro.features.region_records import RegionRecords
from repro.feedback import RANKERS, regions
from repro.feedback.rankers.exact import region_model
from repro.feedback.settings import ExactSettings
from repro.parallel import workers


@pytest.fixture(scope="module")
def photos():
    return collages()


@pytest.fixture(scope="module")
def X(photos):
    return RegionRecords().fit(photos.vectors["tiles"]).transform(photos.vectors["tiles"])


def taught(X, photos, rounds=3, point=lambda box: box.middle, **options):
    search, truth = Search(X, **options), photos.labels == photos.labels[0]
    for number in range(rounds + 1):
        for row in search.suggest(12) if number else [0]:
            search.label(row, truth[row], point(photos.boxes[row][0]) if truth[row] else None)
    return search, truth


def test_regions_find_what_the_whole_picture_hides_and_show_where(X, photos):
    (search, truth), (blurred, _) = taught(X, photos), taught(X["whole"], photos)
    assert average_precision(truth, search.scores) > 0.9 > 0.7 > average_precision(truth, blurred.scores)
    best = [row for row in search.ranking() if row not in search.labels][:10]
    for row, region in zip(best, search.matching_regions(best), strict=True):
        x, y = photos.boxes[row][0].middle
        assert region[int(24 * y), int(24 * x)] and region.sum() == 36
    assert blurred.matching_regions(best) is None


def test_the_model_is_ridge_regression_and_a_picture_scores_as_its_best_region(X, photos):
    settings, points = ExactSettings(point_weight=100), [each[0].middle for each in photos.boxes[:5]]
    model = regions.fit(X[:5], points, regions.scatter(X[5:20]), np.zeros((5, 16), "f"), settings)
    vectors = regions.region_vectors(X).astype(float)
    yes = np.array([vectors[row, int(4 * y) * 4 + int(4 * x)] for row, (x, y) in enumerate(points)])
    design = np.vstack([yes, *vectors[5:20], np.sqrt(settings.region_ridge) * np.eye(64)])
    weights = np.linalg.lstsq(design, np.arange(len(design)) < 5)[0]
    expected = (vectors @ weights).max(axis=1) * 2 / (yes @ weights).mean() - 1
    np.testing.assert_allclose(model.scores(X), expected, atol=1e-4)


@pytest.mark.parametrize("count", [1, 2, 3, 5, 11])
def test_any_number_of_pictures_score_as_in_numpy(count, X):
    weights = np.random.default_rng(count).normal(size=64).astype("f")
    expected = (regions.region_vectors(X[:count]) @ weights).max(axis=1) - 1
    np.testing.assert_allclose(regions.RegionModel(weights, None).scores(X[:count]), expected, atol=3e-4)


def test_a_yes_that_only_its_region_explains_is_not_offered_as_a_slip(X, photos):
    (search, truth), blurred = taught(X, photos), Search(X["whole"])
    blurred.label_many(search.labels, search.labels.values())
    assert any(truth[blurred.doubtful(99)]) and not any(truth[search.doubtful(99)])


def test_a_first_point_decides_which_region_is_meant_and_can_be_moved_and_undone(X):
    search = Search(X)
    for x, y in [(0.1, 0.9), (1, 0)]:
        search.label(7, True, point=(x, y))
        assert search.matching_regions([7])[0, min(int(24 * y), 23), min(int(24 * x), 23)]
    search.label(7, True)
    assert search.state.points == {7: (1, 0)}
    search.label(7, False)
    assert search.state.points == {}
    search.undo(3)
    assert search.matching_regions([7])[0, 21, 2]


def test_undo_pickling_and_outside_rows_agree(X, photos):
    (search, _), (shorter, _) = taught(X, photos), taught(X, photos, rounds=2)
    search.undo(12)
    for same in (search, pickle.loads(pickle.dumps(search))):
        np.testing.assert_allclose(same.scores, shorter.scores, atol=1e-5)
        assert same.suggest(12) == shorter.suggest(12)
    np.testing.assert_allclose(search.decision_function(X[::7]), search.scores[::7], atol=1e-4)
    np.testing.assert_allclose(search.predict_proba(X[3:4])[:, 1], search.probabilities[3:4], atol=1e-4)


def test_an_outside_example_can_be_pointed_at(X, photos):
    search = Search(X[1:])
    search.add_example(X[0], point=photos.boxes[0][0].middle)
    region = search.state.fitted(region_model).matches(X[:1])[0]
    assert region[tuple(int(24 * part) for part in photos.boxes[0][0].middle[::-1])]
    with pytest.raises(ReproError, match="records of the same kind"):
        search.add_example(X["whole"][0])


@pytest.mark.parametrize("ranker", [name for name in RANKERS if name != "exact"])
def test_other_rankers_see_the_whole_pictures(ranker, X, photos):
    on_records, on_whole = Search(X, ranker=ranker), Search(X["whole"], ranker=ranker)
    for search in (on_records, on_whole):
        search.label_many(range(20), photos.labels[:20] == photos.labels[0])
    np.testing.assert_allclose(
        on_records.decision_function(X[:9]), on_whole.decision_function(X["whole"][:9])
    )


@pytest.mark.parametrize("point", [(120, 80), (-0.1, 0), (0.5,), "01", (np.nan, 0), 0.5, (0.1, 0.2, 0.3)])
def test_a_bad_point_changes_nothing(point, X):
    search = Search(X)
    with pytest.raises(ReproError, match="fractions"):
        search.label(0, True, point)
    with pytest.raises(ReproError, match="only a relevant"):
        search.label(0, False, (0.5, 0.5))
    assert search.answers == []


def test_the_simulated_user_points_into_the_largest_box_and_leaves_out_difficult_pictures(X, photos):
    boxes = [
        [*each, Box("0", 0, 0, 0.01, 0.01, difficult=True)] if row % 2 == 0 else each
        for row, each in enumerate(photos.boxes)
    ]
    truth = photos.labels == 0
    unclear = ~truth & (np.arange(len(X)) % 2 == 0)

    def seen(relevant, scores, search):
        assert search.state.points == {
            row: photos.boxes[row][0].middle for row in search.labels if truth[row]
        }
        assert not unclear[list(search.labels)].any()
        return {"scored": len(scores), "answers": len(search.answers)}

    with workers(1):
        results = simulate(
            X, {"0": truth}, {"": Method()}, queries_per_class=1, rounds=1, metrics=seen, start=query_alone,
            boxes=boxes, point=lambda box, random: box.middle,
        )  # fmt: skip
    assert results["value"].tolist() == [(~unclear).sum(), 1, (~unclear).sum(), 11]
