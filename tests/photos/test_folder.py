import os
import shutil
from hashlib import sha256

import numpy as np
import pytest
from PIL import Image

from repro import ReproError, datasets, features, load_image
from repro.datasets import collection, reading
from repro.datasets.folder import Folder
from repro.features.store import VectorStore
from repro.library import indexing
from repro.library.indexer import indexed
from repro.parallel import workers


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that get decoded."""
    names = []
    monkeypatch.setattr(
        collection, "load_image", lambda path, *size: names.append(path.name) or load_image(path, *size)
    )
    return names


def test_subfolders_are_classes_and_ids_are_hashes(folder):
    photos = datasets.load(folder)
    assert photos.class_names == ["cat", "grass", "rocket"]
    assert photos.labels.tolist() == [0] * 12 + [1] * 12 + [2] * 12
    assert photos.ids[13] == sha256((folder / "grass/01.jpg").read_bytes()).hexdigest()
    (folder / "cat/00.jpg").rename(folder / "loose.jpg")
    assert datasets.load(folder).labels is None


@pytest.mark.parametrize("read", [datasets.load, lambda folder: indexed(folder, "histogram").collection])
def test_a_messy_folder(folder, capsys, read):
    good = (folder / "cat/00.jpg").read_bytes()
    for name in ("._a.jpg", "Thumbs.db", ".hidden/a.jpg", "@eaDir/a.jpg", "a.mov", "b.MOV", "c.XMP"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(b"junk")
    (folder / "cat/00 copy.jpg").write_bytes(good)
    (folder / "cat/cut\n.jpg").write_bytes(good[:1500])
    (folder / "cat/empty.png").touch()
    (folder / "cat/dangling.jpg").symlink_to("nowhere")
    (folder / "cat/self.jpg").symlink_to("self.jpg")
    os.mkfifo(folder / "cat/pipe.jpg")
    (folder / "cat/loop").symlink_to(folder)
    (folder / "alias").symlink_to(folder / "rocket")
    (folder / "up").symlink_to(folder.parent)
    Image.new("RGB", (9, 9)).save(folder.parent / "beside.png")
    (folder / "grass/03.jpg").rename(folder / "grass" / os.fsdecode(b"\xe9t\xe9 <b>.JPG"))
    before = sorted(os.walk(folder))

    for _ in range(2):  # The second time comes from the cache.
        photos = read(folder)
        assert len(photos) == 36 and photos.class_names == ["cat", "grass", "rocket"]
        lines = [line for line in capsys.readouterr().err.splitlines() if line.startswith(("Sk", "Un", "Id"))]
        assert lines == [
            "Skipped cat/cut\\n.jpg: the file is truncated",
            "Skipped cat/dangling.jpg: no such file or directory",
            "Skipped cat/empty.png: the file is empty",
            "Skipped cat/pipe.jpg: not a regular file",
            "Skipped cat/self.jpg: too many levels of symbolic links",
            "Unsupported files left out: 3 (2 .mov, 1 .xmp)",
            "Identical copies, which count as one picture: 1",
        ]
    expected = [features.histogram(photos.image(row)) for row in range(36)]
    np.testing.assert_allclose(features.extract(photos, "histogram"), expected)
    assert sorted(os.walk(folder)) == before


def test_folders_without_pictures(tmp_path):
    with pytest.raises(ReproError, match="no folder"):
        datasets.load(tmp_path / "missing")
    (tmp_path / "film.mp4").touch()
    with pytest.raises(ReproError, match=r"no pictures .* \(1 \.mp4\)"):
        datasets.load(tmp_path)
    with pytest.raises(ReproError, match="not a folder"):
        datasets.load(tmp_path / "film.mp4")
    (tmp_path / "a.jpg").touch()
    with pytest.raises(ReproError, match="can be read"):
        datasets.load(tmp_path)


def test_only_new_content_is_decoded_and_only_once(folder, decoded, empty_cache):
    indexed(folder, "histogram")
    assert len(decoded) == 36
    decoded.clear()
    (folder / "cat").rename(folder / "felines")
    (folder / "grass/00.jpg").unlink()
    Image.new("RGB", (900, 700), "red").save(folder / "new.png")
    assert len(indexed(folder, "histogram")) == len(datasets.load(folder)) == 36
    assert decoded == ["new.png"]


def test_an_edit_that_keeps_size_and_date_is_seen(tmp_path):
    file = tmp_path / "a.bmp"
    Image.new("RGB", (4, 4), "red").save(file)
    first, before = datasets.load(tmp_path), file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        Image.new("RGB", (4, 4), "blue").save(file)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert datasets.load(tmp_path).ids != first.ids
    with pytest.raises(ReproError, match="has changed"):
        features.extract(first, "histogram")


def test_a_stopped_run_resumes(folder, decoded, empty_cache, monkeypatch):
    monkeypatch.setattr(reading, "BATCH", 10)
    steps = indexing.index_steps(Folder(folder), VectorStore("histogram"))
    assert [next(steps)[:2], next(steps)[:2]] == [(0, 36), (10, 36)]
    steps.close()
    assert len(indexed(folder, "histogram")) == 36
    assert len(decoded) == 36


def test_workers_give_the_same_matrix(folder, empty_cache, monkeypatch):
    monkeypatch.setattr(reading, "BATCH", 10)
    alone = indexed(folder, "histogram").index.matrix
    shutil.rmtree(empty_cache)
    with workers(2):
        np.testing.assert_array_equal(indexed(folder, "histogram").index.matrix, alone)


@pytest.mark.parametrize("name", [name for name, feature in features.FEATURES.items() if not feature.model])
def test_odd_shapes_give_finite_rows_that_outside_pictures_share(tmp_path, name):
    for size in [(1, 1), (5000, 1), (2, 900), (700, 500)]:
        noise = np.random.default_rng(0).integers(0, 255, (*size, 3), np.uint8)
        Image.fromarray(noise).save(tmp_path / f"{size}.png")
    gallery = indexed(tmp_path, name)
    matrix, row = gallery.index.matrix, gallery.index.vector(gallery.collection.image(3))
    assert matrix.shape[0] == 4 and np.isfinite(matrix.sum())
    assert abs(matrix[[3]] - row).max() < 1e-3


def test_old_matrices_do_not_pile_up(folder, empty_cache):
    for number in range(6):
        (folder / f"cat/{number:02}.jpg").unlink()
        indexed(folder, "histogram")
    assert len(list(empty_cache.glob("features/*/*"))) == 3
