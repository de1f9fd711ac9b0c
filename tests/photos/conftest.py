import pytest
from PIL import Image

from repro import datasets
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
