"""The command, through papermill."""

import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from repro import datasets
from repro.experiments.runner import NOTEBOOKS
from repro.storage import shipped

TABLES = ["howe_table1", "howe_table2", *(f"niu_table{number}" for number in (1, 2, 3, 4))]
FIGURES = ["howe_figure1", "niu_figure1", "niu_figure2", "niu_figure3"]


def run(folder, *words, module="repro"):
    return subprocess.run([sys.executable, "-m", module, *words], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPRO_MIRROR", str(folder / "nothing here"))
        done = run(folder, "reproduce")
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Warning" not in done.stderr, done.stderr[done.stderr.index("Warning") - 200 :][:1000]
    return folder / "results" / "demo"


def test_the_demo_runs_every_notebook(demo):
    ran = {file.stem for file in demo.glob("notebooks/*.ipynb")}
    assert ran == set(NOTEBOOKS["demo"]) == {file.stem for file in shipped("notebooks").glob("*.ipynb")}


def test_every_table_says_that_it_is_a_demo(demo):
    assert {file.stem for file in demo.glob("tables/*.csv")} > set(TABLES)
    for file in demo.glob("tables/*.csv"):
        assert set(pd.read_csv(file)["profile"]) == {"demo"}
        assert all("DEMO DATA" in file.with_suffix(end).read_text("utf-8") for end in (".md", ".tex"))


def test_every_figure_carries_the_red_notice(demo):
    assert {file.stem for file in demo.glob("figures/*.png")} > set(FIGURES)
    for file in demo.glob("figures/*.png"):
        assert (np.asarray(Image.open(file).convert("RGB"))[:40] == (178, 34, 34)).all(axis=2).sum() > 100
        assert file.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_the_tables_hold_their_cells(demo):
    howe, niu = (pd.read_csv(demo / f"tables/{name}.csv") for name in ("howe_table1", "niu_table2"))
    assert len(howe.groupby(["concept", "representation", "method"])) == len(howe) == 60
    assert (
        howe.query("method == 'fboost' and representation == 'correlogram'")["value"].between(50, 100).all()
    )
    assert len(niu.groupby(["method", "scope"])) == len(niu) == 30
    assert niu["value"].between(0.5, 1).all()
    assert niu.set_index(["method", "scope"]).loc[("asymmetric", 100), "paper"] == 0.985


def test_the_front_page_has_the_verdicts_and_figures(demo):
    page, verdicts = (
        (demo / "index.html").read_text("utf-8"),
        pd.read_csv(demo / "tables/report_verdicts.csv"),
    )
    assert len(verdicts) == 20
    assert set(verdicts["verdict"]) <= {"holds", "does not hold", "inconclusive"}
    assert page.index("The rule") < page.index("<td>N10</td>") < page.index("Departures from the papers")
    assert all(f'src="figures/{name}.png"' in page for name in FIGURES)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-p", "roundz", "3"], "Unknown parameter 'roundz'"),
        (["-p", "rounds", "false"], "rounds=False"),
        (["-p", "rounds"], "a name and a value"),
        (["niu_usps", "-p", "rounds", "3"], "takes rounds"),
        (["table9"], "Unknown notebook"),
        (["--profile", "full"], "Choose from: demo, paper, extended"),
    ],
)
def test_a_mistake_stops_before_any_work(words, cause, tmp_path):
    done = run(tmp_path, "reproduce", *words)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert cause in done.stderr


def test_plain_papermill_refuses_an_unknown_parameter_too(tmp_path):
    done = run(
        tmp_path,
        shipped("notebooks") / "niu_figure1.ipynb",
        "out.ipynb",
        "-p",
        "sead",
        "1",
        module="papermill",
    )
    assert done.returncode != 0
    assert "Unknown parameter 'sead'" in done.stderr


def test_missing_data_fails_and_names_the_cell(tmp_path, empty_cache, monkeypatch):
    monkeypatch.setenv("REPRO_MIRROR", str(tmp_path))
    done = run(tmp_path, "reproduce", "niu_usps", "--profile", "paper")
    assert done.returncode == 1
    assert "niu_usps.ipynb failed in cell [3]" in done.stderr
    assert "Could not get usps_all.mat" in done.stderr
    assert not list(tmp_path.glob("results/paper/tables/*"))


def test_a_small_folder_serves_as_the_data_set(tmp_path):
    crops = datasets.load("crops")
    for row in [*range(14), *range(100, 130), *range(200, 212)]:
        file = tmp_path / "mine" / crops.class_names[crops.labels[row]] / f"{row}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(crops.image(row)).save(file)
    done = run(tmp_path, "reproduce", "niu_corel", "howe_tables", "-p", "dataset", "mine", "--jobs", "1")
    assert done.returncode == 0, done.stderr[-3000:]
    for name in ("niu_table4", "howe_table1"):
        table = pd.read_csv(tmp_path / f"results/demo/tables/{name}.csv")
        assert set(table["dataset"]) == {"mine"}
        assert table["value"].notna().all()
        assert table["paper"].isna().all()


@pytest.mark.parametrize("file", sorted(shipped("notebooks").glob("*.ipynb")), ids=lambda file: file.stem)
def test_notebooks_are_stored_without_outputs(file):
    assert not any(cell.get("outputs") for cell in nbformat.read(file, as_version=4).cells)
