"""Niu's protocol, against plain loops."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from repro import Method, ReproError, datasets, features, simulate, tune
from repro.datasets.collection import class_table
from repro.evaluation.metrics import Metrics
from repro.evaluation.protocol import Protocol, nearest
from repro.evaluation.queries import development_queries, reported_queries
from repro.feedback import SAMPLERS, Pool, sampler
from repro.feedback.samplers.asymmetric import asymmetric


def by_method(results):
    return {name: rows["value"].tolist() for name, rows in results.groupby("method")}


def test_it_equals_a_plain_loop(blobs):
    X, labels = blobs
    metrics = {"P@10": "P@10", "P@50": "P@50", "AP": "AP", "theirs": average_precision_score}
    results = simulate(
        Pool(X, 8.0),
        labels,
        {"m": "svm_al"},
        queries_per_class=1,
        metrics=metrics,
        pictures=["all", "unlabelled"],
    )
    assert list(results) == ["method", "class", "query", "round", "pictures", "metric", "value"]
    query = results["query"].iloc[0]
    found = results[results["query"] == query].set_index(["round", "pictures", "metric"])["value"]
    relevant, labelled = labels == labels[query], list(np.argsort(-rbf_kernel(X, X[[query]])[:, 0])[:10])
    for round_ in range(3):
        f = SVC(C=100, gamma=1 / 8).fit(X[labelled], relevant[labelled]).decision_function(X)
        ranking = np.argsort(-f)
        unlabelled = ranking[~np.isin(ranking, labelled)]
        for pictures, rows in ("all", ranking), ("unlabelled", unlabelled):
            area = average_precision_score(relevant[rows], f[rows])
            expected = [relevant[rows[:10]].mean(), relevant[rows[:50]].mean(), area, area]
            np.testing.assert_allclose([found[round_, pictures, m] for m in metrics], expected, atol=1e-4)
        labelled += sorted(unlabelled, key=lambda row: abs(f[row]))[:10]


def test_a_method_behaves_the_same_under_any_name(blobs):
    @sampler(ranker="svm", one_by_one=True)
    def twin(state, count):
        return asymmetric(state, count)

    methods = {
        "asymmetric": "asymmetric",
        "exact": asymmetric,
        "quire": twin,
        "part": partial(asymmetric, c=0.9),
    }
    found = by_method(
        simulate(*blobs, methods | {"grid": Method(asymmetric, one_by_one=False)}, queries_per_class=2)
    )
    assert found["asymmetric"] == found["exact"] == found["quire"] == found["part"] != found["grid"]


def asked_about(method, X, relevant, query, **settings):
    searches = []
    metrics = Metrics(lambda relevant, scores, search: searches.append(search) or 0)
    defaults = {"errors": 0, "skips": 0, "held_out": False, "k": 4, "rounds": 3}
    protocol = Protocol(metrics=metrics, pictures=["all"], start=nearest, seed=0, **defaults | settings)
    list(protocol.play(method, Pool(X), relevant[:, None], 0, query))
    return searches[-1]


@pytest.mark.parametrize("name", SAMPLERS)
def test_no_label_reaches_a_method_before_it_is_asked_for(name, blobs):
    X, relevant = blobs[0], blobs[1] == 1
    honest = asked_about(Method(name), X, relevant, 7)
    other_truth = ~relevant
    other_truth[list(honest.labels)] = relevant[list(honest.labels)]
    again = asked_about(Method(name), X, other_truth, 7)
    assert again.answers == honest.answers and np.array_equal(again.scores, honest.scores)


def test_the_held_out_half_is_never_asked_about(blobs):
    search = asked_about(Method("top"), blobs[0], blobs[1] == 1, 7, held_out=True, k=200)
    assert len(search.answers) == 300 and sum(search.labels.values()) == 50 and search.labels[7]


def test_the_erring_user_errs_and_skips_a_tenth_each():
    search = asked_about(
        Method(), np.zeros((5000, 1)), np.ones(5000, bool), 0, errors=0.1, skips=0.1, k=5000, rounds=0
    )
    said = [relevant for _, relevant in search.answers]
    assert said[0] is True
    assert (said.count(False), said.count(None)) == pytest.approx((500, 500), abs=60)


def test_development_queries_are_even_classes_and_never_reported(blobs):
    classes = class_table(blobs[1]).assign(overlapping=blobs[1] < 3)
    reported, development = reported_queries(classes, 10, 0), development_queries(classes, 10, 0, 10_000)
    assert all(classes.iloc[row, number] for number, row in reported + development)
    assert {number for number, _ in development} == {0, 2, 4, 6} and len(reported) == 70
    assert {row for _, row in development}.isdisjoint(row for _, row in reported)
    assert set(reported_queries(classes, 3, 0)) < set(reported)


def test_tuning_finds_the_best_option_of_any_sampler_or_ranker(blobs):
    seen = set()

    def by_score(state, count, worst_first=True):
        seen.add(state.evidence.items[0])
        rows = np.flatnonzero(state.available)
        return rows[np.argsort(state.scores[rows] * (1 if worst_first else -1))[:count]]

    def found(relevant, scores, search):
        return sum(search.labels.values())

    tuned = tune(*blobs, by_score, {"worst_first": [True, False]}, queries=9, metrics=found)
    assert tuned.options == {"worst_first": False}
    assert set(blobs[1][list(seen)]) == {0, 2, 4}
    assert seen.isdisjoint(simulate(*blobs, {"m": "random"}, rounds=0)["query"])
    method = Method("margin", ranker=SVC())
    assert tune(*blobs, method, {"ranker__gamma": [1e6, 0.1]}, queries=6).ranker.gamma == 0.1
    assert method.ranker.gamma == "scale"


def test_every_form_of_the_data_gives_the_same_results(blobs, tmp_path):
    X, labels = blobs
    names, table = np.array(list("abcdef")), np.eye(6, dtype=bool)[labels]
    np.savez(tmp_path / "one.npz", X=X, labels=names[labels])
    np.savez(tmp_path / "table.npz", embeddings=X, y=table, class_names=names)
    run = partial(
        simulate, methods={"m": Method("margin", LogisticRegression())}, queries_per_class=2, rounds=1
    )
    expected = run(X, names[labels])
    assert expected["class"].unique().tolist() == list("abcdef")
    for data in (
        (pd.DataFrame(X), pd.Series(names[labels], index=np.arange(600)[::-1])),
        (X.tolist(), pd.DataFrame(table, columns=names)),
        (sparse.csr_matrix(X), dict(zip(names, table.T.astype(int), strict=True))),
        (tmp_path / "one.npz",),
        (str(tmp_path / "table.npz"),),
        (datasets.from_arrays(X, labels, names),),
    ):
        pd.testing.assert_frame_equal(run(*data), expected, atol=1e-3)


def test_pictures_are_extracted_on_the_way():
    photos = datasets.load("crops").subset(np.arange(0, 200, 4))
    direct = simulate(photos, methods={"m": "exact"}, features="histogram", k=3, queries_per_class=1)
    by_hand = simulate(
        features.extract(photos, "histogram"), photos.labels, {"m": "exact"}, k=3, queries_per_class=1
    )
    assert by_method(direct) == by_method(by_hand)


def test_a_row_may_have_several_labels_or_none(blobs, capsys):
    X, labels = blobs
    keywords = {
        "low": labels < 2,
        "odd": labels % 2 == 1,
        "pair": np.arange(600) < 2,
        "lone": np.arange(600) == 5,
    }
    results = simulate(
        X, keywords, {"m": "exact"}, rounds=0, metrics={"size": lambda relevant, _: relevant.sum()}
    )
    assert results.groupby("class")["value"].agg(["mean", "size"]).T.to_dict("list") == {
        "low": [200, 10],
        "odd": [300, 10],
        "pair": [2, 1],
    }
    assert "1 (lone)" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": np.arange(5)}, "600 rows but 5 labels"),
        ({"labels": np.zeros(600)}, "1 outside it"),
        ({"labels": np.where(np.arange(600) == 9, np.nan, 1)}, "Row 9 has a missing label"),
        ({"labels": np.ones((600, 2)) * 3}, "only True and False"),
        ({"labels": None}, "needs its labels"),
        ({"methods": ["exact"]}, "must be a dict"),
        ({"methods": {"m": "best"}}, "Unknown sampler 'best'"),
        ({"methods": {"m": SVC()}}, "needs a sampler"),
        ({"methods": {"m": lambda state, count: [0] * count}}, "sampler <lambda>"),
        ({"metrics": "P@0"}, "Unknown metric"),
        ({"metrics": [lambda r, s: 0, lambda r, s: 1]}, "different names"),
        ({"metrics": lambda relevant, scores: scores}, "must return a number"),
        ({"k": 0}, "k must be"),
        ({"errors": 10}, "shares"),
        ({"pictures": "some"}, "Choose from: all"),
    ],
)
def test_bad_input_is_named(change, cause, blobs):
    with pytest.raises(ReproError, match=cause):
        simulate(blobs[0], **{"labels": blobs[1], "methods": {"m": "exact"}, "queries_per_class": 1} | change)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": np.ones((4, 2))}, "named labels. It has: X"),
        ({"labels": np.arange(4)}, "needs a matrix"),
        ({"X": np.ones((3, 2)), "labels": np.arange(4)}, r"4 labels, but X has the shape \(3, 2\)"),
        ({"X": np.ones((2, 2)), "labels": np.array(["a", None])}, "astype"),
        ({"X": np.ones((2, 2)), "labels": [0, 1], "class_names": ["a"]}, "2 classes but 1"),
    ],
)
def test_a_bad_npz_file_is_named(arrays, cause, tmp_path):
    np.savez(tmp_path / "data.npz", **arrays)
    with pytest.raises(ReproError, match=cause):
        datasets.load(tmp_path / "data.npz")
