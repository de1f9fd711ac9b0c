"""A user's own code reaches the workers, and no edit to it is answered from the cache."""

import importlib
import subprocess
import sys
import threading
from textwrap import dedent

import numpy as np
import pytest

from repro import ReproError, Search, datasets, features, simulate, storage
from repro.fingerprint import fingerprint
from repro.parallel import cached_map, workers
from repro.sources import code_version

CELL = """
import functools, dataclasses
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.svm import SVC

LIMIT, TABLE, WEIGHTS, ORDER = 3, {"a": [1, 2]}, np.array([0.5, 0.25]), {"first": 1, "second": 2}
MODEL, FIXED = SVC(C=7), functools.partial(np.clip, max=9)

def helper(x, scale=10):
    return scale * x + deeper(x)

def deeper(x):
    return sum(item + LIMIT for item in range(x)) + (helper(0) if x < 0 else 0)

@functools.cache
def cached():
    return 11

class Base:
    OFFSET = 13
    @property
    def twice(self):
        return 2 * self.OFFSET
    @staticmethod
    def still():
        return 17

@dataclasses.dataclass
class Settings(Base):
    width: int = 19

class Learner(BaseEstimator):
    def value(self):
        return 23

def make(secret):
    return lambda: secret

settings, closure = Settings(), make(29)

def mine(x):
    return [helper(x), TABLE["a"][1], WEIGHTS[1], MODEL.C, FIXED(99), cached(), settings.twice,
            settings.still(), settings.width, Learner().value(), closure(), next(iter(ORDER)), abs(-x)]
"""
EDITS = [
    ("= 3,", "= 4,"),
    ("[1, 2]", "[1, 5]"),
    ("0.25", "0.26"),
    ('"first": 1, "second": 2', '"second": 2, "first": 1'),
    ("C=7", "C=8"),
    ("max=9", "max=8"),
    ("scale=10", "scale=20"),
    ("item + LIMIT", "item * LIMIT"),
    ("return 11", "return 12"),
    ("= 13", "= 14"),
    ("2 * self", "3 * self"),
    ("return 17", "return 18"),
    ("= 19", "= 20"),
    ("return 23", "return 24"),
    ("make(29)", "make(30)"),
    ("abs(-x)", "int(-x)"),
]


def from_cell(source):
    namespace = {"__name__": "__main__"}
    exec(dedent(source), namespace)
    return namespace["mine"]


def mapped(function, jobs=2):
    with workers(jobs):
        return next(iter(list(cached_map(function, [{"x": 2}, {"x": 3}]))))


@pytest.mark.parametrize(("old", "new"), EDITS)
def test_an_edit_in_a_cell_changes_the_result(old, new):
    original, edited = from_cell(CELL), from_cell(CELL.replace(old, new))
    assert mapped(original) == original(2) != edited(2) == mapped(edited)


def test_the_same_code_has_the_same_key_in_any_process_and_layout():
    key = fingerprint(from_cell(CELL))
    assert key and key == fingerprint(from_cell("\n\n# A comment.\nUNUSED = 1" + CELL))
    script = f"{CELL}\nfrom repro.fingerprint import fingerprint; print(fingerprint(mine))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == key


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(value):
        (tmp_path / "lab_helpers.py").write_text(f"VALUE = {value}\ndef helper(x):\n    return VALUE * x\n")
        importlib.invalidate_caches()
        importlib.reload(importlib.import_module("lab_helpers"))

    yield write
    del sys.modules["lab_helpers"]


@pytest.mark.parametrize(
    "cell",
    [
        "from lab_helpers import helper as mine",
        "import lab_helpers\ndef mine(x): return lab_helpers.helper(x)",
        "lazy import lab_helpers\ndef mine(x): return lab_helpers.helper(x)",
        "lazy from lab_helpers import helper\ndef mine(x): return helper(x)",
        "import lab_helpers\ndef mine(x): return getattr(lab_helpers, 'VAL' + 'UE') * x",
        "def mine(x):\n    from lab_helpers import helper\n    return helper(x)",
    ],
)
def test_an_edit_in_a_module_reaches_workers_that_ran_the_old_one(cell, write_module):
    for value in (5, 6, 5):
        write_module(value)
        assert mapped(from_cell(cell)) == 2 * value


@pytest.mark.parametrize(
    "body",
    [
        "int(open(FILE).read())",
        "int(pathlib.Path(FILE).read_text())",
        "int(np.loadtxt(FILE[:-1] + 't'))",
        "int(loadtxt(FILE[:-1] + 't'))",
        "int(os.environ['LAB_VALUE'])",
        "globals()['VALUE']",
        "eval('VALUE')",
    ],
)
def test_what_no_key_can_cover_is_not_cached(body, tmp_path, monkeypatch):
    for value in (5, 6):
        (file := tmp_path / "value.txt").write_text(str(value))
        monkeypatch.setenv("LAB_VALUE", str(value))
        head = "import os, pathlib, numpy as np\nfrom numpy import loadtxt\n"
        head += f"FILE, VALUE = {str(file)!r}, {value}"
        assert mapped(from_cell(f"{head}\ndef mine(x): return {body}"), jobs=1) == value


def test_what_cannot_travel_runs_here(capsys):
    lock = threading.Lock()
    assert mapped(lambda x: lock.locked() + x) == 2
    assert "this process alone" in capsys.readouterr().err


def test_an_edited_sampler_gets_its_own_score_on_any_number_of_jobs(monkeypatch, tmp_path):
    X, labels = (
        np.random.default_rng(0).normal(size=(300, 4)) + np.arange(300)[:, None] % 3,
        np.arange(300) % 3,
    )
    cell = """
        import numpy as np
        SIGN = {}
        def mine(state, count):
            rows = np.flatnonzero(state.available)
            return rows[np.argsort(SIGN * state.scores[rows])[:count]]
    """
    found = {}
    for jobs, sign in [(2, 1), (2, -1), (1, -1)]:
        monkeypatch.setenv("REPRO_CACHE", str(tmp_path / str(jobs)))
        with workers(jobs):
            methods = {"mine": from_cell(cell.format(sign)), "top": "top", "paper": "asymmetric"}
            found[jobs, sign] = simulate(X, labels, methods).pivot_table(
                "value", ["query", "round", "metric"], "method"
            )
    assert not found[2, 1]["mine"].equals(found[2, 1]["top"])
    assert found[2, -1]["mine"].equals(found[2, -1]["top"]) and found[2, -1].equals(found[1, -1])


def test_a_feature_from_a_cell_is_cached_until_it_is_edited(empty_cache):
    photos = datasets.load("crops").subset(range(0, 600, 2))
    cell = "SCALE = {}\ndef mine(image, shift=0): return SCALE * image.mean(axis=(0, 1)) + shift"
    means = np.array([photos.image(row).mean(axis=(0, 1)) for row in range(300)])
    for scale, shift in [(1, 0), (2, 0), (2, 1), (1, 0)]:
        found = features.extract(photos, from_cell(cell.format(scale)), shift=shift)
        np.testing.assert_allclose(found, scale * means + shift, rtol=1e-6)
    assert len(list(empty_cache.glob("features/*.sqlite"))) == 3
    assert np.array_equal(
        features.extract(photos, features.color_texture), features.extract(photos, "color_texture")
    )


def test_a_feature_without_a_key_leaves_nothing_behind(empty_cache, tmp_path):
    photos = datasets.load("crops").subset(range(3))
    for value in (1, 2):
        np.save(file := tmp_path / "w.npy", [value])
        assert features.extract(photos, lambda image, file=file: np.load(file)).tolist() == [[value]] * 3
    assert not list(empty_cache.glob("features/*"))


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda image: None, "finite"),
        (lambda image: "red", "numbers"),
        (lambda image: np.unique(image), "vectors of"),
    ],
)
def test_a_bad_feature_is_named(function, cause):
    with pytest.raises(ReproError, match=f"<lambda>.*{cause}"):
        features.extract(datasets.load("crops").subset(range(0, 600, 60)), function)


def test_a_stopped_run_resumes_and_a_damaged_result_is_computed_again(empty_cache, capsys):
    def work(x):
        print(x, end="")
        return np.full(100, x)

    with workers(1):
        tasks = [{"x": x} for x in range(3)]
        next(stopped := cached_map(work, tasks))
        stopped.close()
        capsys.readouterr()
        list(cached_map(work, tasks))
        assert capsys.readouterr().out == "12"
        for file, damage in zip(empty_cache.glob("results/*/*"), [b"", b"\1" * 30], strict=False):
            content = file.read_bytes()
            file.write_bytes(damage and content[:500] + damage + content[530:])
        assert [result.tolist() for result in cached_map(work, tasks)] == [[x] * 100 for x in range(3)]
        assert len(capsys.readouterr().out) == 2


def test_the_code_version_follows_imports_and_no_further(monkeypatch):
    from repro import sources

    monkeypatch.setattr(sources, "_with_imports", sources._with_imports.__wrapped__)  # without its memory
    before, read = code_version("repro.evaluation.protocol").digest, sources._read_module
    for changed, counts in ("repro.feedback.samplers.quire", True), ("repro.library.export", False):
        monkeypatch.setattr(
            sources, "_read_module", lambda m, c=changed: ("x", read(m)[1]) if m == c else read(m)
        )
        assert (code_version("repro.evaluation.protocol").digest != before) == counts
    monkeypatch.setattr(sources, "STARTED", 0)  # As if the package had been edited under a running kernel.
    assert fingerprint(Search) is None


def test_a_failed_write_leaves_the_old_file(tmp_path):
    file = tmp_path / "result"
    file.write_text("old")
    with pytest.raises(KeyboardInterrupt), storage.atomic(file) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_command_line_is_never_answered_from_the_cache(monkeypatch):
    mine = from_cell("import sys\ndef mine(x): return sys.argv[-1]")
    for word in ("first", "second"):
        monkeypatch.setattr(sys, "argv", ["script", word])
        assert mapped(mine, jobs=1) == word


def test_a_constant_that_only_a_pandas_query_names_counts():
    cell = "import pandas\nLOW = 1\n"
    cell += "def mine(x): return len(pandas.DataFrame({'a': [1, 3, 7]}).query('a > @LOW'))"
    assert [mapped(from_cell(source)) for source in (cell, cell.replace("= 1", "= 5"))] == [2, 1]


def test_a_sampler_with_a_memory_and_numpys_generator_gives_the_same_on_any_workers(monkeypatch, tmp_path):
    mine = from_cell("""
        import numpy as np
        class Counting:
            calls = 0
            def __call__(self, state, count):
                self.calls += 1
                return np.random.choice(np.flatnonzero(state.available)[self.calls :], count, replace=False)
        mine = Counting()
    """)
    found = []
    for jobs in (1, 2):
        monkeypatch.setenv("REPRO_CACHE", str(tmp_path / str(jobs)))
        with workers(jobs):
            found.append(simulate("digits", methods={"mine": mine}, features="pixels", queries_per_class=3))
    assert found[0].equals(found[1])
