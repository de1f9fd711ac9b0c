import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from repro import Search
from repro.experiments.leaderboard.protocol import Entry, _held_out_half, play
from repro.experiments.niu.claims import claims
from repro.experiments.niu.protocol import SCOPES, Trial, precisions
from repro.experiments.niu.published import BATCH_SIZES, METHODS, PAPER
from repro.experiments.niu.study import Results
from repro.experiments.simulation import User, development_rows, reported_queries
from repro.widgets.propagation_demo import PropagationDemo

LABELS = np.arange(600) % 6
MATRIX = np.random.default_rng(0).normal(size=(6, 5))[LABELS] + np.random.default_rng(1).normal(size=(600, 5))


def test_the_papers_own_tables_bear_out_our_wording():
    blank = {(method, k): np.zeros((2, 2, 5, 2, len(SCOPES))) for method in METHODS for k in BATCH_SIZES}
    listed = claims(Results("digits", "usps", blank), Results("photos", "corel10k", blank))
    printed = [(claim.key, c) for claim in listed for c in claim.comparisons if c.paper is not None]
    assert {key for key, _ in printed} == {"N1", "N2", "N3", "N4", "N5", "N10"}
    assert [c.label for _, c in printed if not c.above < c.paper < c.below] == []


def test_the_papers_map_is_the_mean_of_its_three_columns():
    for (data, method, k, round_, scope), value in PAPER.items():
        if k == "mean":
            columns = [PAPER[data, method, size, round_, scope] for size in BATCH_SIZES]
            assert value == pytest.approx(np.mean(columns), abs=0.001)


def test_protocol_equals_a_plain_loop():
    query, relevant = 7, LABELS[7] == LABELS
    found = precisions([query], [Trial("svm_al", 10, {})], 2, 8.0, False, 0, MATRIX, LABELS)[0, 0]
    labelled = list(np.argsort(-rbf_kernel(MATRIX, MATRIX[[query]])[:, 0])[:10])
    for round_ in range(3):
        f = SVC(C=100, gamma=1 / 8).fit(MATRIX[labelled], relevant[labelled]).decision_function(MATRIX)
        ranking = np.argsort(-f)
        unlabelled = ranking[~np.isin(ranking, labelled)]
        expected = [[relevant[rows[:scope]].mean() for scope in SCOPES] for rows in (ranking, unlabelled)]
        np.testing.assert_allclose(found[round_], expected)
        labelled += sorted(unlabelled, key=lambda row: abs(f[row]))[:10]


def test_development_rows_are_even_classes_and_never_reported():
    reported, development = reported_queries(LABELS, 10, 0), development_rows(LABELS, 10, 0, 10_000)
    assert (LABELS[reported] == np.arange(6)[:, None]).all()
    assert set(LABELS[development]) == {0, 2, 4}
    assert len(set(development) - set(reported.ravel())) == len(development) == 270


def test_the_erring_user_errs_and_skips_a_tenth_each():
    search = Search(np.zeros((5000, 1)))
    User(np.ones(5000, bool), 0, errs=0.1, skips=0.1).answer(search, range(5000))
    said = [relevant for _, relevant in search.answers]
    assert said[0] is True
    assert (said.count(False), said.count(None)) == pytest.approx((500, 500), abs=60)


def test_no_label_of_the_held_out_half_reaches_a_method():
    half = _held_out_half(LABELS, 7, 0)
    assert np.bincount(LABELS[half]).tolist() == [50] * 6
    assert 7 not in half
    records = play([7], {"top": Entry({"sampler": "top"})}, 300, 8.0, 0, MATRIX, LABELS)
    assert max(record["found"] for record in records if record["condition"] == "held out") == 50


def test_the_teaching_widget_redraws_for_each_slider():
    demo = PropagationDemo()
    pictures = [bytes(demo.picture.value)]
    for slider, value in ((demo.pick, demo.pick.max), (demo.radius, 1), (demo.c, 0.1)):
        slider.value = value
        pictures.append(bytes(demo.picture.value))
    assert len(set(pictures)) == 4
