"""The command, through papermill."""

import re
import shutil
import subprocess
import sys
from html import unescape
from urllib.parse import unquote, urlsplit

import nbformat
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from repro.reporting.parameters import parsed
from repro.reporting.runner import NOTEBOOKS, execute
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
    assert len(niu.groupby(["method", "scope"])) == len(niu) == 35
    assert niu["value"].between(0.5, 1).all()
    assert niu["paper"].isna().all() and howe["paper"].isna().all()
    raw = pd.read_csv(demo / "raw/niu_usps.csv.gz").query("k == 10 and round == 2 and pictures == 'all'")
    means = raw.groupby(["method", "metric"])["value"].mean()
    np.testing.assert_allclose(
        [means[row.method, f"P@{row.scope}"] for row in niu.itertuples()], niu["value"], 1e-5
    )


def test_the_front_page_links_each_verdict_to_its_evidence(demo):
    page, verdicts = (
        (demo / "index.html").read_text("utf-8"),
        pd.read_csv(demo / "tables/report_verdicts.csv"),
    )
    assert len(verdicts) == 20
    comparisons = pd.read_csv(demo / "tables/report_comparisons.csv").groupby("claim")["outcome"]
    for claim in verdicts.rename(columns={"our reconstruction": "plain"}).itertuples():
        outcomes, needed = comparisons.get_group(claim.claim), int(claim.ours.rpartition(" ")[2])
        expected = "does not hold" if (outcomes != "refuted").sum() < needed else "inconclusive"
        assert claim.plain == ("holds" if (outcomes == "supported").sum() >= needed else expected)
        assert claim.verdict.startswith(claim.plain) or f"with ours: {claim.plain}" in claim.verdict
    assert verdicts["our reconstruction"].nunique() == 3
    assert all(f'href="notebooks/report.html#{claim}"' in page for claim in verdicts["claim"])
    assert "DEMO DATA" in page and not list(demo.glob("figures/report_paper_against_ours.*"))


def test_every_link_of_the_site_leads_to_a_file_and_a_place_in_it(demo):
    pages = {file: file.read_text("utf-8") for file in demo.rglob("*.html")}
    assert len(pages) == len(NOTEBOOKS["demo"]) + 2
    for file, page in pages.items():
        for link in map(urlsplit, map(unescape, re.findall(r'<[^>]* (?:href|src)="(?!data:)([^"]*)', page))):
            target = (file.parent / unquote(link.path)).resolve() if link.path else file
            assert target.is_file() and target.suffix not in (".md", ".ipynb"), (file.name, link)
            places = map(unescape, re.findall(r' id="([^"]*)', pages.get(target, "")))
            assert not link.fragment or unquote(link.fragment) in places, (file.name, link)


def test_every_table_and_figure_is_shown_with_a_title_a_caption_and_parameters(demo):
    pages = "".join(file.read_text("utf-8") for file in demo.glob("notebooks/*.html"))
    shown = re.findall(
        r'<figure [^>]*id="(\w+)">.*?<strong>(.*?)</strong><br>(.*?)<.*?Parameters: (.*?) Files', pages, re.S
    )
    saved = {file.stem for file in [*demo.glob("tables/*.csv"), *demo.glob("figures/*.pdf")]}
    assert saved - {name for name, *_ in shown} == {"report_comparisons"}  # That is split by claim.
    for name, title, caption, parameters in shown:
        assert "_" not in title.partition("Standings")[0] and "profile = demo" in parameters, name
        assert len(caption.partition("result.")[2]) > 20, name


def test_equations_are_drawn_and_none_is_left_as_source(demo):
    for file in demo.glob("notebooks/*.html"):
        prose = re.sub(
            r'<details class="source">.*?</details>|<pre>.*?</pre>', "", file.read_text("utf-8"), flags=re.S
        )
        assert not re.search(r"\$|\\[a-z]{2}", prose), file.name
        assert "<math" in prose or not file.name.startswith("teach")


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
    assert "niu_usps.ipynb failed in cell [4]" in done.stderr
    assert "Could not get usps_all.mat" in done.stderr
    assert not list(tmp_path.glob("results/paper/tables/*"))


def test_new_tables_never_stand_under_old_verdicts_and_a_failed_report_removes_nothing(demo, tmp_path):
    out = shutil.copytree(demo, tmp_path / "run{a}")
    failed = run(tmp_path, "reproduce", "report", "--out", out, "-p", "dataset", "nowhere", "--jobs", "1")
    assert failed.returncode == 1 and "| N10 " in (out / "report.md").read_text("utf-8")
    assert (out / "report.md").read_bytes() == (demo / "report.md").read_bytes()
    np.savez(tmp_path / "other.npz", X=np.random.default_rng(0).random((40, 3)), labels=np.arange(40) % 2)
    small = "-p dataset other.npz -p concepts [0] -p rounds 3 --jobs 1"
    assert run(tmp_path, "reproduce", "howe_tables", "--out", out, *small.split()).returncode == 0
    assert not list(out.rglob("report*"))
    assert "N10" not in (out / "index.html").read_text("utf-8")


def test_the_report_alone_runs_what_it_needs_on_an_npz_file(tmp_path):
    labels = np.arange(120) % 3
    np.savez(
        tmp_path / "mine.npz",
        X=np.random.default_rng(0).normal(size=(120, 6)) + labels[:, None],
        labels=labels,
    )
    words = (
        "-p dataset mine.npz -p digits mine.npz -p concepts [0,2] -p tuning_queries 2 -p rounds 3 --jobs 1"
    )
    done = run(
        tmp_path,
        "reproduce",
        "tour",
        "howe_extended",
        "report",
        *words.split(),
        "-p",
        "queries_per_class",
        "1",
    )
    assert done.returncode == 0, done.stderr[-3000:]
    for name in ("niu_table4", "howe_table1"):
        table = pd.read_csv(tmp_path / f"results/demo/tables/{name}.csv")
        assert (
            set(table["dataset"]) == {"mine"} and table["value"].notna().all() and table["paper"].isna().all()
        )
    assert set(table["concept"]) == {0, 2}
    assert "| N10 " in (tmp_path / "results/demo/report.md").read_text("utf-8")


@pytest.mark.timeout(120)
def test_output_widgets_do_not_make_a_run_wait_for_ever(tmp_path):
    notebook = nbformat.read(shipped("notebooks") / "niu_figure1.ipynb", as_version=4)
    widget = "import ipywidgets; ipywidgets.interactive(lambda x: print(x), x=3)"
    parameters = [cell for cell in notebook.cells if cell.metadata.get("tags")]
    notebook.cells = [nbformat.v4.new_code_cell("from typing import *; from pydantic import NonNegativeInt")]
    notebook.cells += parameters + [nbformat.v4.new_code_cell(widget) for _ in range(100)]
    nbformat.write(notebook, tmp_path / "widgets.ipynb")
    execute([str(tmp_path / "widgets.ipynb")], {"out": str(tmp_path / "out")})
    assert nbformat.read(tmp_path / "out/notebooks/widgets.ipynb", 4).cells[-1].execution_count > 100


def test_a_copy_of_a_notebook_runs_as_it_was_edited(tmp_path):
    source = (shipped("notebooks") / "niu_figure1.ipynb").read_text("utf-8")
    (tmp_path / "niu_figure1.ipynb").write_text(source.replace('\\"niu_figure1\\"', '\\"edited\\"'), "utf-8")
    assert run(tmp_path, "reproduce", "niu_figure1.ipynb", "-p", "seed", "1").returncode == 0
    assert (tmp_path / "results/demo-niu_figure1/figures/edited.png").is_file()
    assert not (tmp_path / "results/demo").exists()


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("[heron, no, 007]", list[str] | None, ["heron", "no", "007"]),
        ("sea birds", list[str], ["sea birds"]),
        ("2027", str | None, "2027"),
        ("3", int | None, 3),
    ],
)
def test_text_from_a_command_line_gets_its_type(text, kind, value):
    assert parsed("name", text, kind) == value


@pytest.mark.parametrize("file", sorted(shipped("notebooks").glob("*.ipynb")), ids=lambda file: file.stem)
def test_notebooks_are_stored_without_outputs(file):
    assert not any(cell.get("outputs") for cell in nbformat.read(file, as_version=4).cells)
