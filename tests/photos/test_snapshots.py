import threading
import time

import numpy as np
import pytest
from PIL import Image

from repro import storage
from repro.feedback import gaussian_process
from repro.feedback.manifold import ManifoldKernel
from repro.library import PhotoSearch, indexer, snapshots


@pytest.fixture
def photos(make_folder, empty_cache, monkeypatch):
    """A search that counts as large, has settled, and has a snapshot that is a few answers old."""
    monkeypatch.setattr(snapshots, "LEAST_ROWS", 1)
    monkeypatch.setattr(snapshots, "LABELS_BETWEEN", 24)
    monkeypatch.setattr(gaussian_process, "KEPT_CELLS", 150 * 20)
    monkeypatch.setattr(storage, "_CHUNK", 1024)
    photos = PhotoSearch(make_folder(numbers=range(50)), "s", "color_texture")
    photos.add_example(photos.gallery.path(0))
    for _ in range(5):
        photos.answer(
            {id_: "relevant" for id_ in photos.grid if photos.name_of(id_)[0] == photos.gallery.names[0][0]}
        )
        photos.answer_rest("irrelevant")
    return photos


def test_a_search_reopens_from_its_snapshot_as_it_was(photos, monkeypatch):
    monkeypatch.delattr(ManifoldKernel, "embed")
    monkeypatch.delattr(gaussian_process.GaussianProcess, "_restart")
    again = PhotoSearch(name="s")
    assert again.grid == photos.grid
    np.testing.assert_allclose(again.search.scores, photos.search.scores, atol=1e-6)


def test_after_closing_no_label_has_to_be_taken_in_again(photos, monkeypatch):
    monkeypatch.setattr(snapshots, "LABELS_AT_CLOSING", 1)
    photos.close()
    monkeypatch.delattr(gaussian_process.GaussianProcess, "_advance")
    assert PhotoSearch(name="s").grid == photos.grid


def test_a_gallery_that_is_built_aside_comes_with_its_model(photos, monkeypatch):
    def counted(process, *arguments, advance=gaussian_process.GaussianProcess._advance):
        if len(process.kernel) == 151:
            threads.add(threading.current_thread())
        advance(process, *arguments)

    threads = set()
    monkeypatch.setattr(indexer, "REBUILT_ASIDE", 1)
    monkeypatch.setattr(gaussian_process.GaussianProcess, "_advance", counted)
    Image.new("RGB", (64, 48), "teal").save(photos.indexer.folder.root / "new.png")
    again = PhotoSearch(name="s", wait=False)
    while not again.indexer.complete:
        time.sleep(0.05)
        again.refresh()
    scores = again.search.scores
    assert len(scores) == 151 and threads and threading.main_thread() not in threads
    monkeypatch.setattr(snapshots, "LEAST_ROWS", 10**9)
    np.testing.assert_allclose(scores, PhotoSearch(name="s").search.scores, atol=1e-6)


def test_a_snapshot_that_is_far_ahead_is_renewed(photos):
    while len(photos.answers) > 25:
        photos.undo()
    photos.answer_rest("irrelevant")
    saved = [storage.load(file, [None]) for file in storage.cache_dir().glob("models/*")]
    (process,) = (each for each in saved if isinstance(each, gaussian_process.GaussianProcess))
    assert len(process.factor.evidence) < 48


@pytest.mark.parametrize("damage", ["none", "cut", "zeros", "one bit"])
def test_a_damaged_or_outdated_snapshot_changes_no_score(damage, photos, empty_cache, monkeypatch):
    for _ in range(4):
        photos.undo()
    photos.answer({list(photos.answers)[20]: "skip"})
    files = list(empty_cache.glob("models/*"))
    assert len(files) == 2
    for file in files:
        content, half = file.read_bytes(), file.stat().st_size // 2
        file.unlink()
        file.write_bytes(
            {
                "none": content,
                "cut": content[: half - half % 64],
                "zeros": content[:half].ljust(len(content), b"\0"),
                "one bit": content[:half] + bytes([content[half] ^ 64]) + content[half + 1 :],
            }[damage]
        )
    found = PhotoSearch(name="s").search.scores
    monkeypatch.setattr(snapshots, "LEAST_ROWS", 10**9)
    np.testing.assert_allclose(found, PhotoSearch(name="s").search.scores, atol=1e-6)


def test_using_a_mapped_value_does_not_change_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_CHUNK", 64)
    storage.save(tmp_path / "value", [np.arange(100), tmp_path], outside=[tmp_path])
    storage.load(tmp_path / "value", outside=["other"])[0][:] = 0
    numbers, outside = storage.load(tmp_path / "value", outside=["other"])
    assert numbers.tolist() == list(range(100)) and outside == "other"
