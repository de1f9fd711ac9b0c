import csv
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from repro import ReproError, Search
from repro.datasets import reading
from repro.datasets.folder import Folder
from repro.features.store import VectorStore
from repro.feedback import SAMPLERS
from repro.library import PhotoSearch, export, indexer, indexing
from repro.library.gallery import Gallery
from repro.library.indexer import Indexer
from repro.library.indexing import Progress


def id_of(photos, name):
    return photos.gallery.collection.ids[photos.gallery.names.index(name)]


def play(photos, grids=2):
    photos.answer({id_of(photos, "cat/00.jpg"): "relevant"})
    for _ in range(grids):
        for id_ in photos.grid:
            if photos.name_of(id_).startswith("cat"):
                photos.answer({id_: "relevant"})
        photos.answer_rest("irrelevant")


def table(exported):
    with (exported.folder / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def photos(folder):
    photos = PhotoSearch(folder, "cats", "color_texture")
    photos.configure(grid=4, goal="teach")
    return photos


def test_it_is_a_plain_search_on_the_same_labels(photos):
    play(photos)
    plain = Search(photos.gallery.index.matrix)
    for id_, answer in photos.answers.items():
        plain.label(photos.gallery.row_of[id_], answer == "relevant")
    np.testing.assert_allclose(photos.search.scores, plain.scores, atol=1e-5)
    assert [photos.gallery.row_of[id_] for id_ in photos.grid] == plain.suggest(4)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_reopening_gives_the_same_state_and_grid(photos, sampler):
    photos.configure(sampler=sampler, cutoff=0.7)
    play(photos)
    photos.answer({photos.grid[0]: "skip"})
    again = PhotoSearch(name="cats")
    assert (again.answers, again.settings, again.grid) == (photos.answers, photos.settings, photos.grid)
    np.testing.assert_allclose(again.search.scores, photos.search.scores, atol=1e-5)


def test_undo_walks_back_through_relabelling_and_grids(photos, folder):
    play(photos, 1)
    states = []
    for act in (
        lambda: photos.answer({photos.grid[0]: "relevant"}),
        lambda: photos.answer({photos.grid[0]: "irrelevant"}),
        lambda: photos.answer_rest("skip"),
        lambda: photos.add_example(folder / "cat/11.jpg"),
    ):
        states.append((photos.answers, photos.grid, photos.search.scores))
        act()
    photos.window.close()
    photos = PhotoSearch(folder)
    for answers, grid, scores in reversed(states):
        photos.undo()
        assert (photos.answers, photos.grid) == (answers, grid)
        np.testing.assert_allclose(photos.search.scores, scores, atol=1e-5)


def test_it_survives_a_cleared_cache_moved_files_and_other_features(empty_cache, photos, folder, make_folder):
    play(photos)
    first = id_of(photos, "cat/00.jpg")
    (folder / "cat/00.jpg").unlink()
    make_folder(numbers=[20])
    (folder / "cat").rename(folder / "z")
    moved = folder.rename(folder.with_name("moved"))
    shutil.rmtree(empty_cache)
    again = PhotoSearch(moved, "cats", "correlogram")
    assert again.answers == photos.answers and len(again.search.answers) == len(photos.answers)
    assert all(again.gallery.names[row].startswith("z/") for row in again.results().confirmed)
    assert list(again.thumbnails([first])) == [first]

    again.saved.copy_of(first).unlink()
    assert PhotoSearch(moved, "cats").lost == [first]


def test_an_example_from_outside_counts_after_its_file_is_gone(photos, make_folder, folder):
    example = make_folder("other", [30]) / "rocket/30.jpg"
    plain = Search(photos.gallery.index.matrix)
    plain.add_example(photos.gallery.index.vector(np.asarray(Image.open(example))))
    photos.add_example(example)
    example.write_bytes(b"junk")
    np.testing.assert_allclose(PhotoSearch(folder).search.scores, plain.scores, atol=1e-5)
    with pytest.raises(ReproError, match=r"30\.jpg: not a picture"):
        photos.add_example(example)


def test_two_windows_keep_and_undo_their_own_answers(photos, folder):
    other = PhotoSearch(folder, "cats")
    mine, theirs = photos.grid[:2]
    photos.answer({mine: "relevant"})
    other.answer({theirs: "relevant"})
    photos.undo()
    photos.undo()
    photos.answer_rest("irrelevant")
    assert photos.answers[mine] == "irrelevant" and photos.answers[theirs] == "relevant"


def test_another_folder_gets_a_search_of_its_own(photos, make_folder):
    photos.open("photos")
    play(photos, 0)
    other = PhotoSearch(make_folder("elsewhere/photos"), features="histogram")
    assert (other.saved.name, other.answers) == ("photos 2", {})


@pytest.mark.parametrize("setting", [{"sampler": "x"}, {"goal": "x"}, {"grid": 0}, {"cutoff": 2}, {"x": 1}])
def test_bad_settings_are_not_saved(photos, setting):
    before = photos.saved.log.read_bytes()
    with pytest.raises(ReproError):
        photos.configure(**setting)
    with pytest.raises(ReproError, match="siglip"):
        photos.set_words("a cat")
    assert photos.saved.log.read_bytes() == before


def test_it_works_on_what_is_indexed_so_far(make_folder, empty_cache, monkeypatch):
    class Job:
        running, notes, error, progress = True, None, None, Progress(0, 24)

        def __init__(self, *arguments):
            pass

    monkeypatch.setattr(indexer, "BackgroundIndexing", Job)
    PhotoSearch(make_folder(numbers=range(4)), features="histogram")
    photos = PhotoSearch(folder := make_folder(numbers=range(4, 12)), features="histogram", wait=False)
    assert len(photos.gallery) == 12
    photos.answer({id_of(photos, "rocket/03.jpg"): "relevant"})
    grid = photos.grid
    PhotoSearch(folder, features="histogram")
    Job.running = False
    photos.refresh()
    assert len(photos.gallery) == 36 and photos.grid == grid
    assert [photos.gallery.names[row] for row in photos.search.labels] == ["rocket/03.jpg"]


def test_a_large_gallery_takes_answers_while_it_is_rebuilt(make_folder, empty_cache, monkeypatch):
    class Job:
        running, notes, error, progress = False, None, None, Progress(24, 24)

        def __init__(self, root, features, total, first):
            list(indexing.index_steps(Folder(root), VectorStore(features)))

    def slowly(*arguments, build=indexer.Gallery.of):
        if threading.current_thread() is not threading.main_thread():
            assert may_finish.wait(30)
        return build(*arguments)

    PhotoSearch(make_folder(numbers=range(4)), features="histogram")
    may_finish = threading.Event()
    monkeypatch.setattr(indexer, "BackgroundIndexing", Job)
    monkeypatch.setattr(indexer, "REBUILT_ASIDE", 12)
    monkeypatch.setattr(indexer.Gallery, "of", slowly)
    photos = PhotoSearch(make_folder(numbers=range(4, 12)), features="histogram", wait=False)
    photos.answer({id_of(photos, "rocket/03.jpg"): "relevant"})
    assert len(photos.gallery) == 12 and not photos.indexer.complete
    may_finish.set()
    while not photos.indexer.complete:
        photos.refresh()
    assert len(photos.gallery) == 36
    assert [photos.gallery.names[row] for row in photos.search.labels] == ["rocket/03.jpg"]


def test_the_first_pictures_take_answers_before_any_has_a_vector(folder, empty_cache, monkeypatch):
    class Job:
        running, notes, error, progress = True, None, None, Progress(0, 36)

        def __init__(self, root, features, total, first):
            Job.steps = indexing.index_steps(Folder(root), VectorStore(features), first)

    monkeypatch.setattr(indexer, "BackgroundIndexing", Job)
    monkeypatch.setattr(reading, "BATCH", 6)
    photos = PhotoSearch(folder, features="histogram", wait=False)
    grid = list(photos.grid)
    assert photos.gallery is None and len(photos.thumbnails(grid)) == len(grid) == 12
    photos.answer({grid[3]: "relevant"})
    assert photos.saved.copy_of(grid[3]) and (folder / photos.saved.names[grid[3]]).is_file()
    for done in (0, 6, 12):
        Job.progress = next(Job.steps)
        photos.refresh()
        assert (Job.progress.done, photos.grid, photos.gallery is None) == (done, grid, done < 12)
    assert photos.gallery.ids_of(photos.search.labels) == [grid[3]]


def test_background_indexing_reports_its_failure(tmp_path):
    (tmp_path / "a.jpg").touch()
    photos = PhotoSearch(tmp_path, features="histogram", wait=False)
    while not photos.indexer.complete:
        time.sleep(0.05)
        photos.refresh()
    assert "can be read" in photos.indexer.job.error
    assert photos.indexer.notes() == ["Skipped a.jpg: the file is empty"]


def test_export(folder, tmp_path):
    names = ["=1+1.jpg", "cat/IMG_0001.JPG", "grass/IMG_0001.JPG", "rocket/img_0001.jpg", 'é, "x".jpg']
    for old, new in zip(["cat/01", "cat/02", "grass/01", "rocket/01", "cat/03"], names, strict=True):
        (folder / f"{old}.jpg").rename(folder / new)
    photos = PhotoSearch(folder, "a/b", "color_texture")
    with pytest.raises(ReproError, match="nothing to export"):
        export(photos, tmp_path / "out")
    photos.answer({id_of(photos, name): "relevant" for name in names[:-1]})
    photos.answer({id_of(photos, "cat/04.jpg"): "irrelevant"})
    photos.configure(cutoff=0)
    PhotoSearch(folder).answer({id_of(photos, names[-1]): "relevant"})  # The last click, in another window.

    first = export(photos, tmp_path / "out")
    rows = table(first)
    assert [row["status"] for row in rows] == ["confirmed"] * 5 + ["predicted"] * 30
    assert {row["path"] for row in rows[:5]} == {str(folder / name) for name in names}
    assert len({row["copy"].casefold() for row in rows}) == 35
    assert not any(row[key][0] in "=+-@" for row in rows for key in ("path", "copy"))

    photos.configure(cutoff=1)
    (folder / names[0]).write_bytes(b"edited")
    second = export(photos, tmp_path / "out")
    assert second.folder != first.folder and second.problems == [
        "=1+1.jpg: it has changed since it was indexed"
    ]
    assert len(list(second.folder.glob("*/*"))) == 4
    for row in rows:
        same = (first.folder / row["copy"]).read_bytes() == Path(row["path"]).read_bytes()
        assert same == (row["path"] != str(folder / names[0]))
    with pytest.raises(ReproError, match="Cannot export"):
        export(photos, folder / names[0])


def test_a_later_window_undoes_an_earlier_ones_answer_only_once_that_is_closed(photos, folder):
    photos.answer({photos.grid[0]: "relevant"})
    later = PhotoSearch(folder, "cats")
    later.undo()
    assert not later.can_undo and len(later.answers) == 1
    photos.window.close()
    later.undo()
    assert later.answers == {}


def test_two_folders_of_one_name_opened_at_once_get_a_search_each(make_folder):
    cards = [make_folder(f"{card}/DCIM", [card, 9]) for card in (1, 2)]
    windows = [PhotoSearch(card, features="histogram") for card in cards]
    for window, answer in zip(windows, ["relevant", "skip"], strict=True):
        window.answer({window.grid[0]: answer})
    assert [list(PhotoSearch(card).answers.values()) for card in cards] == [["relevant"], ["skip"]]


def test_a_folder_reopens_with_the_search_that_was_last_used_in_it(photos, folder, make_folder):
    play(photos, 0)
    visitor = PhotoSearch(other := make_folder("other", [30]), "cats")
    visitor.answer({visitor.grid[0]: "skip"})
    assert PhotoSearch(other).saved.name == PhotoSearch(folder).saved.name == "cats"
    assert PhotoSearch(name="cats").place == str(folder)
    moved = PhotoSearch(folder.rename(folder.with_name("moved")), "cats")
    moved.configure(grid=6)
    assert PhotoSearch(name="cats").place == moved.place


def test_a_folders_damaged_search_is_named_and_not_passed_over(photos, folder):
    with photos.saved.log.open("a") as log:
        log.write("junk\n")
    with pytest.raises(ReproError, match=r"Line 4 .*cats"):
        PhotoSearch(folder)


@pytest.mark.parametrize("content", [b"", b"junk"])
def test_a_damaged_copy_costs_only_its_own_answer(photos, folder, make_folder, content):
    for file in make_folder("other", [30]).glob("*/*"):
        photos.add_example(file)
    damaged = next(iter(photos.answers))
    photos.saved.copy_of(damaged).write_bytes(content)
    again = PhotoSearch(folder)
    assert again.lost == [damaged] and len(again.search.answers) == 2


def test_a_grid_of_the_first_few_indexed_pictures_fills_up(folder, monkeypatch):
    indexer = PhotoSearch(folder, features="color_texture").indexer
    whole = PhotoSearch(folder, features="color_texture").gallery
    galleries = [Gallery.of(indexer.folder, indexer.store, whole.collection.ids[:5])]
    monkeypatch.setattr(Indexer, "gallery", lambda *_: galleries[-1])
    photos = PhotoSearch(folder, features="color_texture")
    first = list(photos.grid)
    galleries.append(whole)
    photos.refresh()
    assert len(first) == 5 and photos.grid[:5] == first and len(set(photos.grid)) == 12
