"""`release_0_1/searches` was saved by version 0.1.0, on drawn shapes. Never edit it: it must always open."""

import shutil
from pathlib import Path

import pytest

from repro.library import PhotoSearch, export, saved_searches

RELEASED = Path(__file__).with_name("release_0_1")
NAME = "red discs: 100%"


@pytest.fixture
def shapes(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    return tmp_path / "shapes"


def test_it_opens_with_its_answers_example_and_settings(shapes):
    (saved,) = saved_searches()
    before = saved.log.read_bytes()
    photos = PhotoSearch(shapes, saved.name)
    assert saved.name == NAME
    assert [(photos.name_of(id_), answer) for id_, answer in saved.read().answers().items()] == [
        ("exemple é.png", "relevant"),
        ("discs/0.png", "relevant"),
        ("boxes/0.png", "irrelevant"),
        ("peaks/0.png", "skip"),
        ("peaks/1.png", "irrelevant"),
        ("discs/1.png", "relevant"),
    ]
    chosen = {"features": "color_texture", "goal": "teach", "sampler": "svm_al", "grid": 4, "cutoff": 0.7}
    assert chosen.items() <= photos.settings.items()
    assert len({answer.item for answer in photos.search.answers}) == 6
    assert all(photos.gallery.names[row].startswith("discs") for row in photos.search.ranking()[:6])
    assert saved.log.read_bytes() == before


def test_it_can_be_undone_continued_and_exported(shapes, tmp_path):
    photos = PhotoSearch(shapes, NAME)
    before = photos.saved.log.read_bytes()
    photos.undo()
    photos.add_example(shapes / "discs/5.png")
    assert photos.saved.log.read_bytes().startswith(before)
    folder = export(PhotoSearch(shapes, NAME), tmp_path / "out").folder
    assert sorted(file.name for file in folder.glob("confirmed/*")) == ["0.png", "5.png"]
