"""The docs' examples and links, the direction of imports, and the wheel."""

import ast
import doctest
import importlib
import re
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

from repro import datasets
from repro.parallel import workers

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LAYERS = [
    "errors",
    "compiled",
    "storage",
    "sources",
    "fingerprint",
    "by_value",
    "database",
    "parallel",
    "images",
    "datasets",
]
LAYERS += [
    "features",
    "estimators",
    "precision",
    "boosting",
    "feedback",
    "evaluation",
    "library",
    "widgets",
    "reporting",
    "cli",
]
LAYERS += ["__main__", "__init__"]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    if "import torch" in "".join(examples(page)):
        pytest.importorskip("transformers")
    crops = datasets.load("crops")
    for row in range(0, len(crops), 4):
        file = tmp_path / "photos" / crops.class_names[crops.labels[row]] / f"{row}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(crops.image(row)).save(file)
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(examples(page))], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize(
    "module",
    [
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for file in sorted(ROOT.glob("repro/**/*.py"))
        if ">>>" in file.read_text("utf-8")
    ],
)
def test_examples_in_docstrings_run(module):
    if module in ("repro.features.deep", "repro.features.regions"):
        pytest.importorskip("transformers")
    with workers(1):
        results = doctest.testmod(importlib.import_module(module))
    assert results.attempted and not results.failed


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(ROOT.glob("docs/results/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor.lower() in anchors or f'id="{anchor}"' in target.read_text("utf-8"), anchor


def test_imports_run_one_way():
    upward = []
    for file in ROOT.glob("repro/**/*.py"):
        layer = LAYERS.index(Path(file.relative_to(ROOT).parts[1]).stem)
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "repro":
                parts = [f"{node.module}.{alias.name}".split(".")[1] for alias in node.names]
                upward += [(file.name, part) for part in parts if LAYERS.index(part) > layer]
    assert upward == []


def test_help_loads_nothing_heavy():
    code = "import sys, repro.cli; print(*{'numpy', 'sklearn', 'numba', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_constraints_pin_every_dependency_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (line.split("==") for line in (ROOT / "constraints.txt").read_text().splitlines()[1:])
    pins = {canonicalize_name(name): version for name, version in lines}
    for needed in map(Requirement, sum(project["optional-dependencies"].values(), project["dependencies"])):
        assert pins[canonicalize_name(needed.name)] in needed.specifier


def test_the_wheel_runs_a_notebook_from_any_folder(tmp_path, monkeypatch):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    def output(*words):
        return subprocess.check_output([sys.executable, *words], cwd=tmp_path, text=True)

    assert str(tmp_path) in output("-c", "from repro.storage import shipped; print(shipped('notebooks'))")
    assert "corel5k: Corel-5K" in output("-m", "repro", "data", "list")
    output("-m", "repro", "reproduce", "niu_figure1")
    assert "<math" in (tmp_path / "results/demo/notebooks/niu_figure1.html").read_text("utf-8")
    assert (tmp_path / "site/repro/docs/widget.png").is_file()


def published(page, heading):
    """The rows of the first table after this text, with the header's cells as keys."""
    text = (ROOT / "docs/results" / page).read_text("utf-8").partition(heading)[2]
    lines = re.search(r"(^\|.*\n)+", text, re.MULTILINE)[0].splitlines()
    header, _, *rows = ([cell.strip(" *") for cell in line.split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_the_readme_repeats_the_published_figures():
    readme = (ROOT / "README.md").read_text("utf-8").replace("**", "")
    columns = ["Niu's method", "best rival", "the page's default", "one by one"]
    rows = published("tables.md", 'id="leaderboard_summary"')
    assert [" | ".join(row[column] for column in columns) in readme for row in rows] == [True] * 4
    count = Counter(row["verdict"][:4] for row in published("report.md", "## Verdicts"))
    assert f"{count['hold']} hold, {count['does']} do not and {count['inco']} are inconclusive" in readme
    assert f"The other {count['depe']} depend" in readme
