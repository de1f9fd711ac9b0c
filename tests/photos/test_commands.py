import csv
import io
import sys
from pathlib import Path

import pytest

from repro.cli import main
from repro.features import deep
from repro.library import PhotoSearch


@pytest.fixture
def repro(monkeypatch, capsys, tmp_path):
    """Run the command as if the deep extra were absent. Returns stdout, or the error that ended it."""
    monkeypatch.setattr(deep, "installed", lambda: False)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["repro", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or capsys.readouterr().out

    return run


def rows(output):
    return list(csv.reader(io.StringIO(output)))


def test_index_says_which_features(repro, folder):
    assert repro("index", folder, "--jobs", 1) == "36 pictures are indexed with the classic features.\n"


def test_rank(repro, folder, make_folder):
    outside = make_folder("other", [30])
    header, *ranking = rows(
        repro(
            "rank",
            "photos",
            "--like",
            outside / "grass/30.jpg",
            "--like",
            "photos/grass/05.jpg",
            "--unlike",
            "photos/cat/00.jpg",
        )
    )
    assert header == ["path", "score"] and len(ranking) == 36
    assert ranking[0] == ["photos/grass/05.jpg", "1"] and ranking[-1] == ["photos/cat/00.jpg", "0"]
    assert {Path(path).parent.name for path, _ in ranking[:12]} == {"grass"}
    scores = [float(score) for _, score in ranking]
    assert scores == sorted(scores, reverse=True)


def test_a_name_that_looks_like_a_formula_stays_text_and_a_path(repro, folder, monkeypatch):
    (folder / "cat/00.jpg").rename(folder / "=1+1.jpg")
    monkeypatch.chdir(folder)
    assert repro("rank", ".", "--like", "=1+1.jpg", "--top", 1) == "path,score\n./=1+1.jpg,1\n"


def test_a_saved_search_ranks_another_folder(repro, folder, make_folder):
    assert repro("searches").startswith("No saved searches")
    photos = PhotoSearch(folder, "rockets")
    pairs = zip(photos.gallery.collection.ids, photos.gallery.names, strict=True)
    photos.answer({id_: "relevant" if name.startswith("rocket") else "irrelevant" for id_, name in pairs})
    assert repro("searches").splitlines()[2].split()[:3] == ["rockets", "12", "24"]
    before = photos.saved.log.read_bytes()
    ranking = rows(repro("rank", make_folder("other", range(20, 28)), "--search", "rockets", "--top", 8))
    assert [Path(path).parent.name for path, _ in ranking[1:]] == ["rocket"] * 8
    assert photos.saved.log.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("index missing", "no folder missing"),
        ("find missing", "no folder"),
        ("index photos --jobs 0", "--jobs"),
        ("index photos --features sift", "Unknown features 'sift'"),
        ("index photos --features dinov2", "pip install"),
        ("rank photos --text cat", "pip install"),
        ("rank photos --text cat --features classic", "cannot search by words"),
        ("rank photos", "Say what to look for"),
        ("rank photos --unlike photos/cat/00.jpg", "Say what to look for"),
        ("rank photos --like photos/cat/00.jpg --unlike photos/cat/00.jpg", "both"),
        ("rank photos --like gone.jpg", "gone.jpg: no such file"),
        ("rank photos --search typo", "no saved search named 'typo'"),
    ],
)
def test_bad_input_is_refused_before_any_indexing(repro, folder, empty_cache, arguments, message):
    error = repro(*arguments.split())
    assert error.startswith("Error: ") and message in error
    assert not (empty_cache / "features").exists()
