import csv
import io
import shutil
import sys
from pathlib import Path

import pytest

from repro import ReproError
from repro.library import PhotoSearch, SavedSearch, saved_searches

CLEAN = 'path,label\ncat/00.jpg,yes\n"grass/é, 1.jpg",no\nrocket/02.jpg,skip\n'
EXPECTED = {"cat/00.jpg": "relevant", "grass/é, 1.jpg": "irrelevant", "rocket/02.jpg": "skip"}


@pytest.fixture
def label(repro, folder):
    (folder / "grass/01.jpg").rename(folder / "grass/é, 1.jpg")
    shutil.copy(folder / "cat/05.jpg", folder / "twin.jpg")
    (folder / "broken.jpg").write_bytes(b"junk")

    def label(content):
        content = content if isinstance(content, bytes) else content.replace("ROOT", str(folder)).encode()
        Path("labels.csv").write_bytes(content)
        return repro("label", "photos", "--csv", "labels.csv", "--search", "cats")

    return label


def answers():
    saved = SavedSearch("cats").read()
    return {saved.names[id_]: answer for id_, answer in saved.answers().items()}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.partition("\n")[2],
        "Our labels, 2026\n\n" + CLEAN + ",\n\n" + CLEAN,
        "sep=;\nFile Name;Notes;Relevant?\ncat\\00.jpg;a, b;TRUE\ngrass\\é, 1.jpg;;FALSE\n"
        "rocket\\02.jpg;;Skip\n",
        "Label\tImage\n1.0\t./cat/00.JPG \n0.0\te\u0301, 1.jpg\nskip\tphotos/rocket/02.jpg\n\tcat/01.jpg\n",
        ',path, label,\n0, ROOT/cat/00.jpg, Yes ,\n1, "ROOT/grass/é, 1.jpg", not relevant\n'
        "2,rocket/02.jpg,skip",
        'path,status\ncat/00.jpg,confirmed\n"é, 1.jpg",rejected\nrocket/02.jpg,skip\ncat/01.jpg,predicted\n',
    ],
)
def test_a_table_as_people_save_it(label, content):
    assert "1 relevant, 1 not relevant, 1 skipped" in label(content)
    assert answers() == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "cat/01.jpg,maybe\n", "Line 5: the label 'maybe'"),
        (CLEAN + "cat/01.jpg,-1\n", "Line 5: the label '-1'"),
        (CLEAN + "cat/99.jpg,yes\n", "Line 5: there is no picture 'cat/99.jpg'"),
        (CLEAN + "../labels.csv,yes\n", "Line 5: there is no picture"),
        (CLEAN + "03.jpg,yes\n", "could be cat/03.jpg or grass/03.jpg"),
        (CLEAN + "cat/00.jpg,no\n", "line 2 has the same file as relevant"),
        (CLEAN + "cat/05.jpg,no\ntwin.jpg,yes\n", "the identical file cat/05.jpg"),
        (CLEAN + "broken.jpg,yes\n", "broken.jpg cannot be read"),
        (CLEAN + ",yes\n", "names no file"),
        (CLEAN + "cat/01.jpg,yes,no\n", "more cells"),
        (CLEAN + '"cat/01.jpg,yes\ncat/02.jpg,no\n', "Line 5"),
        ('path,label,note\ncat/00.jpg,yes,"big\ncat/01.jpg,no,\n', "Line 2"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("path,label,answer\ncat/00.jpg,yes,no\n", "both a 'label' and a 'answer'"),
        ("path,score\ncat/00.jpg,1\n", "needs a column"),
        ("cat/00.jpg,yse\n", "Line 1: the label 'yse'"),
        ("path,label\n", "holds no labels"),
        ("", "It is empty"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(label, content, message):
    error = label(content)
    assert error.startswith("Error: ") and message in error
    assert saved_searches() == []


def test_the_labels_teach_are_not_saved_twice_and_are_one_undo(label, folder):
    label(CLEAN)
    before = SavedSearch("cats").log.read_bytes()
    assert "had their label already: 3" in label(CLEAN) and SavedSearch("cats").log.read_bytes() == before
    assert "Earlier answers replaced: 1" in label("path,label\nrocket/02.jpg,no\ncat/01.jpg,yes\n")
    photos = PhotoSearch(folder)
    assert all("cat" in photos.gallery.names[row] for row in photos.results().ranking[:5])
    assert len(list(photos.saved.folder.glob("pictures/*"))) == 4
    photos.undo()
    assert answers() == EXPECTED


def test_an_open_window_undoes_a_table_once_it_has_shown_it(label, folder):
    photos = PhotoSearch(folder, "cats", "classic")
    label(CLEAN)
    with pytest.raises(ReproError, match="Nothing was undone"):
        photos.undo()
    assert answers() == EXPECTED
    assert len(photos.undo().answers) == 3 and answers() == {}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", ["caf\udce9.jpg", "two\nlines.jpg", "two\rlines.jpg"])
def test_any_name_comes_back_from_a_table_and_from_an_export(name, label, folder, repro):
    (folder / "cat/01.jpg").rename(folder / name)
    assert "1 relevant" in label(f'path,label\n"{name}",yes\n'.encode(errors="surrogateescape"))
    ranked = repro("rank", "photos", "--search", "cats", "--top", "1") if name.isascii() else None
    assert not ranked or [*csv.reader(io.StringIO(ranked, newline=""))][1] == [f"photos/{name}", "1"]
    repro("export", "cats", "--out", "out", "--cutoff", "1")
    SavedSearch("cats").delete()
    assert "1 relevant" in label(Path("out/cats/results.csv").read_bytes())
    assert answers() == {name: "relevant"}
