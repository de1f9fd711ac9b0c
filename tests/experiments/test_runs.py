"""Settings, stored results and table files."""

import importlib
import sys

import numpy as np
import pandas as pd
import pytest

from repro import ReproError, storage
from repro.experiments.niu.study import Study
from repro.experiments.run import Run
from repro.experiments.settings import resolve
from repro.experiments.tables import Table


def test_text_from_a_command_line_gets_its_type():
    settings = resolve({"jobs": "2", "concepts": "[cat, brick]", "out": 2027, "rounds": None})
    assert (settings.jobs, settings.concepts, settings.out) == (2, ["cat", "brick"], "2027")
    assert settings.rounds == resolve({"profile": "demo"}).rounds < resolve({"profile": "paper"}).rounds


@pytest.mark.parametrize(
    "bad",
    [{"roundz": 3}, {"rounds": "many"}, {"rounds": "false"}, {"rounds": 2.5}, {"jobs": 0}, {"profile": "x"}],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ReproError, match=next(iter(bad))):
        resolve(bad)


@pytest.fixture
def cell_module(tmp_path, monkeypatch, empty_cache):
    """Write and import a module whose function notes each call, and fails on a file named after the cell."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    def write(expression, docstring="Text."):
        (tmp_path / "cells.py").write_text(
            f"import os\ncalls = []\ndef cell(a, data):\n    {docstring!r}\n    calls.append(a)\n"
            f"    assert not os.path.exists(str(a))\n    return {expression}\n"
        )
        sys.modules.pop("cells", None)
        storage._read_module.cache_clear()
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
        return importlib.import_module("cells")

    return write


def test_a_stopped_run_resumes_and_stale_results_are_not_used(cell_module, tmp_path):
    def grid(module, data=1):
        return Run(jobs=1).grid(module.cell, [{"a": a} for a in (1, 2, 3)], "", {"data": np.array([data])})

    module = cell_module("a + data[0]")
    (tmp_path / "3").touch()
    with pytest.raises(AssertionError):
        grid(module)
    (tmp_path / "3").unlink()
    assert (grid(module), module.calls) == ([2, 3, 4], [1, 2, 3, 3])
    assert grid(module, data=10) == [11, 12, 13]
    reworded = cell_module("a + data[0]  # a comment", "Other words.")
    assert (grid(reworded), reworded.calls) == ([2, 3, 4], [])
    assert grid(cell_module("a * data[0]")) == [1, 2, 3]


def test_the_code_version_follows_imports(monkeypatch):
    before, read = storage.code_version("repro.experiments.niu.protocol"), storage._read_module
    changed = "repro.feedback.samplers.quire"
    monkeypatch.setattr(storage, "_read_module", lambda m: ("other", read(m)[1]) if m == changed else read(m))
    assert storage.code_version("repro.experiments.niu.protocol") != before


def test_a_failed_write_leaves_the_old_file(tmp_path):
    file = tmp_path / "result"
    file.write_text("old")
    with pytest.raises(KeyboardInterrupt), storage.atomic(file) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_numbers_do_not_depend_on_jobs(tmp_path, monkeypatch):
    found = []
    for jobs in (1, 2):
        monkeypatch.setenv("REPRO_CACHE", str(tmp_path / str(jobs)))
        found.append(Study(Run(jobs=jobs, queries_per_class=3), "digits").results().precisions)
    np.testing.assert_equal(*found)


def test_class_names_stay_text(tmp_path):
    cells = pd.DataFrame({"concept": ["=1+1", "<b>a|b_c</b> 5%"], "value": [-0.5, 1.0]})
    Run(out=tmp_path).save_table("t", cells, Table(cells.set_index("concept")))
    csv, markdown, latex = ((tmp_path / f"tables/t.{end}").read_text() for end in ("csv", "md", "tex"))
    assert "demo,'=1+1,-0.5" in csv
    assert "&#60;b&#62;a&#124;b_c" in markdown
    assert r"b\_c" in latex
    assert r"5\%" in latex
