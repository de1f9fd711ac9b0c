"""Points in the log, the stated range, and the spot check."""

import itertools
import json

import numpy as np
import pytest

from repro import ReproError
from repro.library import PhotoSearch, export, spot_check
from repro.library.progress import MISSED_WEIGHTS, recall_range
from repro.library.results import Results


def test_points_are_saved_moved_undone_and_dropped(folder):
    photos = PhotoSearch(folder, features="color_texture")
    first, second = photos.grid[:2]
    photos.answer({first: "relevant", second: "relevant"}, points={first: (0.25, 1)})
    photos.answer({first: "relevant"}, points={first: np.array([0.5, 0.5])})
    photos.answer({first: "relevant"})
    assert PhotoSearch(folder).saved.points() == {first: (0.5, 0.5)}
    photos.answer({first: "skip"})
    assert photos.saved.points() == {}
    for _ in range(3):
        photos.undo()
    assert photos.search.state.points == {photos.gallery.row_of[first]: (0.25, 1)}
    before = photos.saved.log.read_bytes()
    for answer, point in [("relevant", (2, 0)), ("irrelevant", (0, 0))]:
        with pytest.raises(ReproError, match="point"):
            photos.answer({second: answer}, points={second: point})
    assert photos.saved.log.read_bytes() == before
    assert json.loads(before.splitlines()[2])["answers"][0]["point"] == [0.25, 1]


def test_the_range_by_hand():
    chances = np.r_[np.ones(40), np.full(10, 0.9), np.full(950, 0.04)]
    results = Results.of((np.arange(1000) < 40).astype(int), chances, chances, 0.5)
    asked = [True] * 30 + [False] * 27 + [True] * 3
    terms = [1, np.log(1 + 38), np.log(1 + 49), np.log(1 + 3), np.log(1 + 60), 1 / 50]
    most = np.exp(np.dot(terms, MISSED_WEIGHTS)) - 1
    assert recall_range(results, asked) == pytest.approx((49 / (49 + most), 50 / 51))


def test_the_last_few_pictures_hide_no_more_than_the_suggested_ones_held():
    chances = np.r_[np.ones(18), np.zeros(37)]
    low, _ = recall_range(Results.of(chances, chances, chances, 0.5), [True] * 18 + [False] * 102)
    assert low == pytest.approx(
        18 / (18 + 37 * (1 - 0.04 ** (1 / 60)))
    )  # 60 noes in a row have the chance 0.04.


def test_a_larger_folder_of_the_same_kind_does_not_narrow_the_range():
    def low_end(copies):
        chances = np.repeat([1, 0.2, 0], np.array([600, 50, 5000]) * copies)
        return recall_range(Results.of(0 * chances, chances, chances, 0.5), [True, False] * 24)[0]

    assert low_end(30) == pytest.approx(low_end(1)) and low_end(1) < 600 / 610


@pytest.mark.parametrize(("sampled", "hits"), [(1, 0), (5, 0), (5, 2), (8, 1), (12, 3), (5, 5)])
def test_the_bound_on_a_group_equals_counting_every_sample(sampled, hits):
    samples = np.array(list(itertools.combinations(range(12), sampled)))
    possible = [count for count in range(13) if ((samples < count).sum(axis=1) <= hits).mean() > 0.025]
    assert spot_check.most_in_group(12, sampled, hits) == max(possible)


@pytest.mark.parametrize(("missed", "wrong", "dropped"), [(12, 0, 0), (40, 30, 0), (5, 10, 25)])
def test_the_bound_holds_and_is_not_empty(missed, wrong, dropped):
    random, names = np.random.default_rng(missed), [str(number) for number in range(700)]
    earlier, predicted, rest = names[:20], names[20:170], names[170:]
    relevant = {*earlier, *predicted[wrong:], *rest[:missed]}
    plan, exported, held, gaps = spot_check.plan(20, 150, 530), predicted[: 150 - dropped], [], []
    for _ in range(100):
        drawn = spot_check.draw(plan, predicted, rest, "", random)
        answers = {
            name: "relevant" if name in relevant else "irrelevant" for name in [*earlier, *drawn.sample]
        }
        bound = spot_check.outcome(drawn, earlier, answers, names, exported).bound
        recall = len(relevant & {*answers, *exported}) / len(relevant)
        held.append(bound <= recall + 1e-9), gaps.append(recall - bound)
    assert np.mean(held) >= 0.95 and np.mean(gaps) < 0.15


def test_a_spot_check_costs_what_it_said_survives_reopening_and_is_exported(make_folder, tmp_path):
    folder = make_folder(numbers=range(50))
    photos = PhotoSearch(folder, features="color_texture")
    truth = {
        id_: "relevant" if "grass" in photos.name_of(id_) else "irrelevant" for id_ in photos.gallery.row_of
    }
    photos.answer({id_: truth[id_] for id_ in list(truth)[::10]})
    plan, before = photos.check.plan(), len(photos.answers)
    photos.check.start(random_state=0)
    while photos.check.left:
        assert photos.check.outcome() is None and not photos.progress.stop
        photos.answer({id_: truth[id_] for id_ in photos.grid})
        photos = PhotoSearch(folder)
    assert len(photos.answers) - before == plan.cost < 150 - before and photos.saved.asked() == []
    assert photos.check.outcome().bound >= plan.best_bound >= 0.9
    assert (
        export(photos, tmp_path / "out", copies=False).folder / "recall.txt"
    ).read_text() == photos.check.outcome().text + "\n"

    first = photos.check.outcome()
    photos.configure(cutoff=0)
    photos.check.start()
    photos.check.give_up()
    photos.configure(cutoff=0.5)
    assert photos.check.outcome() == first

    (folder / "cat/01.jpg").unlink()
    assert not photos.check.is_withdrawn
    assert (check := PhotoSearch(folder).check).outcome() is None and check.is_withdrawn


def test_a_spot_check_can_be_given_up(folder):
    photos = PhotoSearch(folder, features="color_texture")
    with pytest.raises(ReproError, match="relevant picture"):
        photos.check.start()
    photos.answer({photos.grid[0]: "relevant"})
    photos.check.start()
    photos.check.give_up()
    assert photos.check.left == [] and photos.check.outcome() is None
    photos.undo()
    assert photos.check.left[:12] == photos.grid
