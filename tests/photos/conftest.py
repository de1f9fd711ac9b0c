import sys

import pytest
from PIL import Image

from repro import datasets
from repro.cli import main
from repro.features import networks
from repro.parallel import workers


@pytest.fixture(autouse=True)
def own_searches_and_one_job(tmp_path, monkeypatch):
    monkeypatch.setenv("REPRO_SEARCHES", str(tmp_path / "searches"))
    with workers(1):
        yield


@pytest.fixture(scope="session")
def crops():
    return datasets.load("crops")


@pytest.fixture
def make_folder(tmp_path, crops):
    """Write some of the demo crops of three photographs, a subfolder each."""

    def make(name="photos", numbers=range(12)):
        for kind in ("cat", "grass", "rocket"):
            (tmp_path / name / kind).mkdir(parents=True, exist_ok=True)
            for number in numbers:
                image = crops.image(50 * crops.class_names.index(kind) + number)
                Image.fromarray(image).save(tmp_path / name / kind / f"{number:02}.jpg", quality=92)
        return tmp_path / name

    return make


@pytest.fixture
def folder(make_folder):
    return make_folder()


@pytest.fixture
def repro(monkeypatch, capsys, tmp_path):
    """Run the command as if the deep extra were absent. Returns stdout, or the error that ended it."""
    monkeypatch.setattr(networks, "installed", lambda: False)
    monkeypatch.setenv("PYTHONSAFEPATH", "")  # The command sets it, and this restores it.
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["repro", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or capsys.readouterr().out

    return run
