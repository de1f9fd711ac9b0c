import csv
import io
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from repro.library import PhotoSearch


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
        ("find --search typo", "no saved search named 'typo'"),
        ("export typo", "no saved search named 'typo'"),
        ("rank photos --search typo", "no saved search named 'typo'"),
    ],
)
def test_bad_input_is_refused_before_any_indexing(repro, folder, empty_cache, arguments, message):
    error = repro(*arguments.split())
    assert error.startswith("Error: ") and message in error
    assert not (empty_cache / "features").exists()


def scores(output):
    return {"/".join(Path(path).parts[-2:]): float(score) for path, score in rows(output)[1:]}


@pytest.mark.parametrize("home_is_gone", [False, True])
def test_a_taught_searchs_score_depends_on_no_other_file(repro, folder, make_folder, home_is_gone):
    photos = PhotoSearch(folder, "rockets")
    photos.answer(
        {id_: "relevant" if "rocket" in photos.name_of(id_) else "irrelevant" for id_ in photos.grid}
    )
    if home_is_gone:
        shutil.rmtree(folder)
    other = make_folder("other", range(20, 28))
    among_all = scores(repro("rank", other, "--search", "rockets"))
    assert all(name.startswith("rocket") for name in list(among_all)[:8]) and max(among_all.values()) > 0.5
    for file in sorted(other.glob("cat/*"))[1:]:
        file.unlink()
    for part in ("rocket", "cat"):
        alone = scores(repro("rank", other / part, "--search", "rockets"))
        assert alone == pytest.approx({name: among_all[name] for name in alone}, abs=1e-4)


def test_an_export_from_another_folder_agrees_with_rank(repro, folder, make_folder, tmp_path):
    PhotoSearch(folder, "cats").add_example(folder / "cat/00.jpg")
    other = make_folder("other", range(20, 24))
    repro("export", "cats", "--folder", other, "--out", "out", "--cutoff", 0)
    table = rows((tmp_path / "out/cats/results.csv").read_text("utf-8-sig"))[1:]
    ranking = rows(repro("rank", other, "--search", "cats"))[1:]
    assert [row[0] for row in table] == [row[0] for row in ranking]
    assert [float(row[3]) for row in table] == pytest.approx([float(row[1]) for row in ranking], abs=1e-5)


def test_rank_on_the_searchs_own_folder_gives_the_pages_probabilities(repro, folder):
    photos = PhotoSearch(folder, "s")
    photos.answer({photos.grid[0]: "relevant", photos.grid[1]: "irrelevant"})
    ranking, results = scores(repro("rank", folder, "--search", "s")), photos.results()
    for row in [*results.predicted, *results.below]:
        assert ranking[photos.gallery.names[row]] == pytest.approx(results.probabilities[row], abs=2e-3)


@pytest.mark.parametrize("count", [1, 3, 10])
def test_noise_finds_nothing_in_a_tiny_folder(repro, make_folder, count):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save("noise.png")
    assert max(scores(repro("rank", make_folder("few", range(count)), "--like", "noise.png")).values()) < 0.5


def test_identical_files_each_have_a_row(repro, folder, tmp_path):
    shutil.copytree(folder / "cat", folder / "second site")
    ranking = scores(repro("rank", folder, "--like", folder / "cat/00.jpg"))
    assert len(ranking) == 48 and ranking["cat/03.jpg"] == ranking["second site/03.jpg"]
    Path("labels.csv").write_text("path,label\ncat/00.jpg,yes\n")
    repro("label", folder, "--csv", "labels.csv", "--search", "cats")
    assert "1 confirmed and 35 predicted" in repro("export", "cats", "--out", folder, "--cutoff", 0)
    table = rows((folder / "cats/results.csv").read_text("utf-8-sig"))[1:]
    assert [row[0] for row in table[:2]] == [str(folder / "cat/00.jpg"), str(folder / "second site/00.jpg")]
    assert len(table) == 48 and all((folder / "cats" / row[4]).is_file() for row in table)
    # The export lies in the folder now, and must not be taken for photos.
    assert scores(repro("rank", folder, "--like", folder / "cat/00.jpg")) == ranking


def test_export_says_when_the_folder_has_moved(repro, folder, tmp_path):
    PhotoSearch(folder, "cats").add_example(folder / "cat/00.jpg")
    moved = folder.rename(tmp_path / "moved")
    assert "--folder" in repro("export", "cats", "--out", "out")
    assert "1 confirmed" in repro("export", "cats", "--out", "out", "--folder", moved, "--no-copies")
    assert not list(tmp_path.glob("out/cats/*/*"))


def test_one_odd_search_does_not_hide_the_others(repro, folder):
    for name in ("null", "renamed", "damaged"):
        (photos := PhotoSearch(folder, name)).configure()
    photos.saved.log.write_text("junk\n")
    PhotoSearch(folder, "null").saved.configure({"folder": None, "grid": "many"})
    photos.saved.folder.with_name("renamed").rename(photos.saved.folder.with_name("leopards 100%"))
    assert {line[:4] for line in repro("searches").splitlines()[2:]} == {"null", "leop"}
    assert len(PhotoSearch(name="null").grid) == 12


def test_rank_writes_utf8_whatever_the_terminal_expects(folder):
    (folder / "cat/00.jpg").rename(folder / "猫.jpg")
    command = [
        sys.executable,
        "-m",
        "repro",
        "rank",
        folder,
        "--like",
        folder / "猫.jpg",
        "--features",
        "histogram",
    ]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rows(output.decode())[1] == [str(folder / "猫.jpg"), "1"]


def test_a_cache_that_cannot_be_written_ends_in_one_line(repro, folder, monkeypatch):
    monkeypatch.setenv("REPRO_CACHE", str(folder / "cat/00.jpg/cache"))
    error = repro("index", folder)
    assert error.startswith("Error: Not a directory") and "\n" not in error


def test_sigterm_ends_the_workers_too(tmp_path, empty_cache):
    for number in range(3000):
        Image.new("RGB", (300, 200), (number % 256, number // 256, 0)).save(tmp_path / f"{number}.jpg")
    command = [sys.executable, "-m", "repro", "index", tmp_path, "--features", "tieu_viola", "--jobs", "2"]
    process = psutil.Popen(command, stderr=subprocess.DEVNULL)
    while len(children := process.children(recursive=True)) < 4:
        assert process.poll() is None
        time.sleep(0.05)
    time.sleep(1)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 143
    _, alive = psutil.wait_procs(children, timeout=10)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
