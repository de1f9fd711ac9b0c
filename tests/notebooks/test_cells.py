"""What the notebooks' own cells compute."""

import re
from urllib.parse import unquote, urlsplit

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import average_precision_score, roc_auc_score

from repro import FBoost, ReproError, datasets, features
from repro.evaluation.folds import halves
from repro.reporting import Run, Table, marks, printed_numbers

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
SMALL = {"profile": "paper", "rounds": 6, "replications": 2}


def verdicts(claims):
    return {claim.key: claim.verdict for claim in claims}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three usable classes, one with a name that could pass for a formula, and one that is too small."""
    root, crops = tmp_path_factory.mktemp("private") / "corel10k", datasets.load("crops")
    for label, (name, count) in enumerate({"=sum": 8, "b$x^$": 8, "cats": 8, "few": 2}.items()):
        (root / name).mkdir(parents=True)
        for number in range(count):
            Image.fromarray(crops.image(50 * label + number, 48)).save(root / name / f"{number}.png")
    return str(root)


@pytest.fixture(scope="module")
def howe(play, folder):
    return play("howe_tables", dataset=folder, **SMALL)


def test_a_cell_of_table_1_by_hand_and_under_another_metric(howe, play, folder):
    swap = ("metric = average_precision\n", "from sklearn.metrics import roc_auc_score as metric\n")
    photos = datasets.load(folder)
    X, y = features.extract(photos, "histogram"), photos.members("cats")
    for notebook, metric in (
        (howe, average_precision_score),
        (play("howe_tables", [swap], dataset=folder, **SMALL), roc_auc_score),
    ):
        means = [
            np.mean(
                [
                    metric(y[b], FBoost(6).fit(X[a], y[a]).decision_function(X[b]))
                    for a, b in (both, both[::-1])
                ]
            )
            for both in (halves(y, 0, replication) for replication in range(2))
        ]
        table = notebook["run"].read("tables/howe_table1.csv")
        cell = table.set_index(["concept", "representation", "method"]).loc["cats", "histogram", "fboost"]
        assert (cell["value"], cell["sd"]) == pytest.approx(
            (100 * np.mean(means), 100 * np.std(means, ddof=1)), abs=1e-3
        )
    assert notebook["chance"].tolist() == [50, 50, 50]
    assert list(table) == [
        "profile",
        "dataset",
        "concept",
        "representation",
        "method",
        "value",
        "sd",
        "paper",
    ]
    assert set(table["concept"]) == {"'=sum", "b$x^$", "cats"}
    assert set(table["dataset"]) == {"corel10k"} and table["paper"].isna().all()
    assert len(howe["run"].read("raw/howe_tables.csv.gz")) == 3 * 4 * 3 * 2 * 2 * 4


def test_howes_own_counts_come_out_and_opposite_results_refute_every_claim(howe):
    supported = {claim.key: sum(c.supported for c in claim.comparisons) for claim in howe["printed_claims"]}
    assert (supported["H1"], howe["printed_claims"][0].required, supported["H3"]) == (36, 36, 37)
    opposite = 100 - 3 * howe["by_fold"](howe["printed"], last=2)
    found = verdicts(howe["claims_on_boosting"](opposite, howe["printed_chance"]))
    assert found == {f"H{number}": "does not hold" for number in range(1, 8)}


def test_over_all_classes_a_share_is_estimated(howe):
    index = pd.MultiIndex.from_product([range(100), [0], [0, 1]], names=["class", "replication", "fold"])
    for wins, verdict in (98, "holds"), (20, "does not hold"):
        gap = pd.Series(np.where(np.arange(200) < 2 * wins, 1, -1), index)
        assert howe["mostly"]("H1", "", "", {"gap": gap}, 0.9, resample=True).verdict == verdict


def test_speed_is_judged_against_the_plain_fboost(howe):
    timings = howe["timings"].copy()
    timings[:] = np.array([1, 1.1, 1, 0.5, 0.5, 0.52, 9, 10, 10])[:, None]
    assert verdicts(howe["claims_on_speed"](timings)) == {"H9": "holds"}


def test_marks_follow_the_papers_caption():
    cells = printed_numbers("howe").query("table == 1")
    bold = (
        cells[marks(cells, ["concept", "representation"])]
        .groupby(["concept", "representation"])["method"]
        .agg(set)
    )
    assert (bold["Wolf", "histogram"], bold["Car", "stairs"]) == ({"control", "fboost"}, {"vboost", "fboost"})
    assert cells[marks(cells, "concept")].query("concept == 'Sun'")["value"].tolist() == [57.2]


def test_nius_map_is_the_mean_of_its_three_columns():
    table = (
        printed_numbers("niu")
        .query("scope == 20")
        .pivot_table("value", ["dataset", "round", "method"], "batch_size")
        .dropna()
    )
    assert len(table) == 10
    np.testing.assert_allclose(table["mean"], table[["10", "15", "20"]].mean(axis=1), atol=0.001)


@pytest.mark.parametrize(
    ("names", "cause"), [(["dogs"], "Unknown class 'dogs'"), (["few"], "at least 4 rows")]
)
def test_unusable_concepts_are_named(play, folder, names, cause):
    with pytest.raises(ReproError, match=cause):
        play("howe_tables", dataset=folder, concepts=names, **SMALL)


@pytest.mark.parametrize(
    ("name", "parameter", "keys"),
    [("niu_usps", "digits", range(1, 6)), ("niu_corel", "dataset", range(6, 11))],
)
def test_nius_verdicts_follow_the_results(play, name, parameter, keys, tmp_path):
    random = np.random.default_rng(0)
    keywords = random.random((150, 4)) < 0.3
    np.savez(tmp_path / "tagged.npz", X=keywords + random.normal(size=(150, 4)) / 2, labels=keywords)
    notebook = play(
        name,
        profile="paper",
        queries_per_class=2,
        tuning_queries=2,
        **{parameter: str(tmp_path / "tagged.npz")},
    )
    tables = [pd.read_csv(file) for file in notebook["run"].out.glob("tables/niu_table?.csv")]
    assert all(table["paper"].isna().all() and table["value"].notna().all() for table in tables) and tables

    # Made-up results that are as the paper says, in a table of the real one's shape; then their opposite.
    merit = {"svm_al_div": 0.3, "svm_al": 0.4, "quire_propagation": 0.5, "klr_bmal": 0.6, "asymmetric": 0.61}
    merits = (
        {1: merit | {"klr_bmal": 0.7}, 3: merit | {"svm_al": 0.1}, 4: merit | {"klr_bmal": 0.4}}
        if name == "niu_corel"
        else {}
    )
    P = notebook["P"] * 0 + [
        merits.get(round_, merit).get(method, 0) for method, _, round_, _ in notebook["P"]
    ]
    for table, verdict in (P, "holds"), (1 - P, "does not hold"):
        found = verdicts(notebook["claims"](table))
        assert found | {"N8": verdict} == {f"N{key}": verdict for key in {*keys, 8}}


def test_a_notebook_in_jupyterlab_says_where_it_writes_and_links_to_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cells = pd.DataFrame({"value": [1]})
    links = Run(out="my runs/#1").save_table("t", cells, Table(cells)).links().values()
    assert str(tmp_path / "my runs/#1") in capsys.readouterr().out
    assert [(tmp_path / unquote(urlsplit(link).path)).is_file() for link in links] == [True, True]


def test_new_results_remove_the_runs_report_and_none_of_the_users_files(tmp_path):
    run, own = (
        Run(out=tmp_path),
        ["report.docx", "report_2026.pdf", "thesis/report_1.tex", "notebooks/report.ipynb"],
    )
    outdated = ["report.md", "report_findings.md", "tables/report_verdicts.csv", "tables/n_verdicts.csv"]
    for name in own + outdated:
        run.write(name, "{}")
    run.save_raw("n", pd.DataFrame({"value": [1]}))
    assert [name for name in own + outdated if (tmp_path / name).exists()] == own


def test_class_names_stay_text(tmp_path):
    cells = pd.DataFrame({"concept": ["=1+1", "<b>a|b_c</b> 5%"], "value": [-0.5, 1.0]})
    exhibit = Run(out=tmp_path).save_table("t", cells, Table(cells.set_index("concept"), "<i>"), "<s>")
    assert not re.search("<[bis]>", exhibit._repr_html_()[0])
    csv, markdown, latex = ((tmp_path / f"tables/t.{end}").read_text() for end in ("csv", "md", "tex"))
    assert "demo,'=1+1,-0.5" in csv
    assert "&#60;b&#62;a&#124;b_c" in markdown
    assert r"b\_c" in latex and r"5\%" in latex
