"""Howe's protocol, intervals, claims and tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse, stats
from sklearn.metrics import average_precision_score

from repro import datasets
from repro.boosting import FBoost, VBoost
from repro.errors import ReproError
from repro.experiments import howe
from repro.experiments.howe import paper
from repro.experiments.howe.concepts import concepts
from repro.experiments.howe.evidence import cross_validated, printed
from repro.experiments.howe.judge import retrieval_claims, speed_claims
from repro.experiments.howe.protocol import folds, precision_at_recalls, replicate
from repro.experiments.howe.speed import PlainFBoost
from repro.experiments.run import Run


def verdicts(claims):
    return {claim.key: claim.verdict for claim in claims}


def test_folds_halve_both_classes_and_differ_between_replications():
    rows = np.arange(100)[:, None]
    (train, test), (back, forth) = folds(rows, range(10), 0, 0)
    assert sorted([*train[0].ravel(), *test[0].ravel()]) == list(range(100))
    assert (train[1].sum(), test[1].sum(), len(train[1])) == (5, 5, 50)
    assert back is test and forth is train
    assert (train[0].ravel() < 10).tolist() == train[1].tolist()
    assert (next(folds(rows, range(10), 0, 1))[0][0] != train[0]).any()


@pytest.mark.parametrize(("method", "learner"), [("fboost", FBoost), ("vboost", VBoost)])
def test_a_cell_is_the_test_area_of_a_fit_and_its_first_stage_is_one_round(method, learner):
    X = np.random.default_rng(0).normal(size=(200, 5))
    X[:40] += 0.8
    found = replicate(X, range(40), 3, 1, method, {"rounds": 7, "first_weights": "balanced"})
    for fold, (train, (rows, y)) in enumerate(folds(X, range(40), 3, 1)):
        areas = [
            100 * average_precision_score(y, learner(rounds, "balanced").fit(*train).decision_function(rows))
            for rounds in (1, 2, 5, 7)
        ]
        np.testing.assert_allclose([*found["staged"][fold], found["area"][fold]], [*areas, areas[-1]])


@pytest.mark.parametrize("method", ["control", "vboost", "fboost"])
def test_empty_rows_score_chance(method):
    options = {"metric": "cosine"} if method == "control" else {"rounds": 3, "first_weights": "uniform"}
    np.testing.assert_allclose(
        replicate(sparse.csr_array((80, 9)), range(8), 0, 0, method, options)["area"], 10
    )


def test_the_mean_of_two_clusters_is_a_poor_query():
    X = np.array([[1.0, 0]] * 20 + [[0, 1]] * 20 + [[1, 1]] * 40)
    found = replicate(X, range(40), 0, 0, "queries", {"metric": "cosine"})
    assert (found["mean"] == 50).all() and (found["good"] > 65).all()


def test_the_curve_by_hand():
    curve = precision_at_recalls(np.array([True, False, True, False, False]), np.array([3, 2, 1, 1, 0]))
    assert curve.tolist() == [1] * 25 + [0.5] * 25


def test_the_plain_fboost_finds_the_same_stumps():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 20)) * (rng.random((150, 20)) < 0.6), rng.random(150) < 0.3
    plain, tuned = PlainFBoost(30).fit(X, y), FBoost(30).fit(X, y)
    np.testing.assert_allclose(plain.estimator_errors_, tuned.estimator_errors_)
    np.testing.assert_allclose(plain.thresholds_, tuned.thresholds_)


def test_an_interval_by_hand():
    estimate = cross_validated(np.array([[[1.0, 3]] * 5]))  # s² = 2, so s / √2 = 1.
    np.testing.assert_allclose(estimate, 2 + stats.t.ppf(0.975, 5) * np.array([0, -1, 1]))


@pytest.mark.parametrize("n_concepts", [1, 5])
def test_intervals_cover_although_replications_reuse_the_pictures(n_concepts):
    rng = np.random.default_rng(0)
    covered = []
    for pictures in rng.normal(size=(600, n_concepts, 1, 40)):
        halves = rng.permuted(pictures.repeat(5, axis=1), axis=2).reshape(n_concepts, 5, 2, 20).mean(axis=3)
        estimate = cross_validated(halves)
        covered.append(estimate.low < 0 < estimate.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


def test_the_papers_own_tables_bear_out_every_wording():
    claims = list(retrieval_claims(printed()))
    assert verdicts(claims) == {f"H{number}": "holds" for number in range(1, 8)}
    supported = {claim.key: sum(c.supported for c in claim.comparisons) for claim in claims}
    assert (supported["H1"], claims[0].required, supported["H3"]) == (36, 36, 37)
    short = [c for c in claims[0].comparisons if "gram" in c.label]
    assert (sum(c.supported for c in short), len(short)) == (16, 20)


def test_opposite_results_refute_every_claim():
    evidence = printed()
    opposite = {key: 100 - 3 * area for key, area in evidence.areas.items()}
    assert set(verdicts(retrieval_claims(evidence.changed(opposite))).values()) == {"does not hold"}


def test_over_all_classes_a_share_is_estimated():
    control = np.zeros((100, 1, 2))
    mostly, rarely = (np.where(np.arange(100) < wins, 1, -1)[:, None, None] + control for wins in (95, 20))
    for boosted, verdict in ((mostly, "holds"), (rarely, "does not hold")):
        areas = {("histogram", m): boosted for m in ("vboost", "fboost", "base vboost", "base fboost")}
        areas["histogram", "control"] = control
        evidence = replace(printed(), chance=np.ones(100), areas=areas, sampled=True)
        assert verdicts(retrieval_claims(evidence))["H1"] == verdict


def test_speed_is_judged_against_each_fboost():
    seconds = np.array([[1, 0.5, 9], [1.1, 0.5, 10], [1, 0.52, 10]])
    found = verdicts(speed_claims({"stairs": seconds, "tieu_viola": seconds}))
    assert found == {"H9": "holds", "H10": "does not hold"}


def test_marks_follow_the_captions_rule():
    table = howe.paper_table(1)
    assert (
        table.underline.loc["Sun"].to_numpy().sum() == 1 and table.underline.loc["Sun", "vboost"].correlogram
    )
    assert table.bold.loc["Wolf", "histogram"].to_dict() == {"control": True, "vboost": False, "fboost": True}
    assert table.bold.loc["Car", "stairs"].to_dict() == {"control": False, "vboost": True, "fboost": True}
    assert table.view.loc["Tiger", "fboost"].histogram == "49.6 ± 5.8"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three usable classes, one with a name that could pass for a formula, and one that is too small."""
    root, crops = tmp_path_factory.mktemp("private") / "album", datasets.load("crops")
    for label, (name, count) in enumerate({"=sum": 8, "b$x^$": 8, "cats": 8, "few": 2}.items()):
        (root / name).mkdir(parents=True)
        for number in range(count):
            Image.fromarray(crops.image(50 * label + number, 48)).save(root / name / f"{number}.png")
    return root


def test_a_folder_of_classes_goes_through_everything(folder, tmp_path):
    run = Run(dataset=str(folder), out=str(tmp_path), jobs=1, rounds=6)
    assert howe.table1(run).view.shape == (9, 4)
    assert set(howe.table2(run).view.chance) == {f"{100 * 8 / 26:.1f}"}
    written = pd.read_csv(tmp_path / "tables/howe_table1.csv")
    assert list(written) == [
        "profile",
        "dataset",
        "concept",
        "representation",
        "method",
        "value",
        "sd",
        "paper",
    ]
    assert set(written.dataset) == {"album"} and written.paper.isna().all()
    assert written.value.between(0, 100).all() and written.sd.notna().all()
    assert howe.cells(run).table.value_counts().to_dict() == {"howe_table1": 36, "howe_table2": 27}
    howe.recall_precision(run)
    assert (tmp_path / "figures/howe_recall_precision.png").is_file()

    claims, variations = howe.claims(run), howe.variations(run)
    assert list(verdicts(claims)) == [f"H{number}" for number in range(1, 11)]
    reported = [c.ours for c in claims[0].comparisons]
    for label, varied in variations.items():
        estimates = [c.ours for c in varied[0].comparisons]
        assert np.isfinite(estimates).all() and (estimates != reported or "Tieu" in label), label
    assert howe.tieu_viola_table(run).view["entries a picture"].nunique() == 5


@pytest.mark.parametrize(("names", "cause"), [(["dogs"], "dogs"), (["cats", "few"], "few needs at least 4")])
def test_unusable_concepts_are_named(folder, names, cause):
    with pytest.raises(ReproError, match=cause):
        concepts(Run(dataset=str(folder), concepts=names, jobs=1))


@pytest.mark.real_data
def test_the_stand_ins_for_howes_concepts():
    found = {c.name: (len(c.positives), c.size) for c in concepts(Run(profile="paper", jobs=1))}
    assert found == dict.fromkeys(paper.CONCEPTS, (100, 10_000)) | {"Church": (57, 5000)}
