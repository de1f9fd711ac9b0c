import io
import json
import shutil
from base64 import b64decode, b64encode

import numpy as np
import papermill
import pytest
from PIL import Image

from repro.library import PhotoSearch, SavedSearch, saved_searches
from repro.storage import shipped
from repro.widgets.session import Session


@pytest.fixture
def ask(folder):
    session = Session(PhotoSearch(folder, features="color_texture"))

    def ask(do, **request):
        return json.loads(json.dumps(session.respond({"do": do, **request}), allow_nan=False))

    ask.session = session

    return ask


def ids(reply):
    return [tile["id"] for tile in reply["view"]["grid"]]


def test_a_repeated_request_for_the_rest_touches_no_new_picture(ask):
    grid = ids(ask("refresh"))
    ask("answer", picture=grid[0], answer="relevant")
    first, second = (ask("rest", grid=grid, answer="irrelevant") for _ in range(2))
    assert first == second and set(ids(first)).isdisjoint(grid)
    assert second["view"]["counts"] == {"relevant": 1, "irrelevant": 11, "skip": 0}


def test_a_late_answer_goes_to_the_picture_that_was_clicked(ask):
    (shown,) = ids(ask("configure", settings={"grid": 1, "sampler": "asymmetric", "goal": "teach"}))
    first, second = (ask("answer", picture=shown, answer="relevant") for _ in range(2))
    assert ids(first) == ids(second) != [shown]
    assert second["view"]["counts"]["relevant"] == 1


def test_the_cue_says_stop_only_once_the_pictures_are_found(ask, folder):
    ask("upload", content=b64encode((folder / "grass/00.jpg").read_bytes()), start=0)
    view = ask("example", name="00.jpg")["view"]
    assert not view["outlook"]["cue"]["stop"]
    while not view["outlook"]["cue"]["stop"]:
        for tile in view["grid"]:
            if tile["name"].startswith("grass"):
                ask("answer", picture=tile["id"], answer="relevant")
        view = ask("rest", grid=[tile["id"] for tile in view["grid"]], answer="irrelevant")["view"]
    assert view["outlook"]["confirmed"] == 12


def test_pages_and_filter(ask):
    last = ask("list", listing={"tab": "files", "page": 99})["view"]["listing"]
    assert (last["page"], last["pages"], len(last["tiles"])) == (1, 2, 16)
    found = ask("list", listing={"filter": "CAT/1"})["view"]["listing"]["tiles"]
    assert [tile["name"] for tile in found] == ["cat/10.jpg", "cat/11.jpg"]


def test_errors_come_back_with_a_view_and_change_nothing(ask, tmp_path):
    before = ask("refresh")
    for request in (
        {"do": "answer", "picture": "0" * 64, "answer": "relevant"},
        {"do": "answer", "picture": ids(before)[0], "answer": "maybe"},
        {"do": "example", "name": "empty.jpg"},
        {"do": "new", "name": " "},
        {"do": "open", "key": b"../elsewhere".hex()},
        {"do": "answer", "picture": ids(before)[0], "answer": "skip", "turn": 7},
        {"do": "export", "destination": str(tmp_path), "copies": True},
        {"do": "dance"},
    ):
        reply = ask(**request)
        assert reply["error"] and reply["view"]["grid"] == before["view"]["grid"]
    assert saved_searches() == []


def test_the_notebook_shows_the_widget(tmp_path):
    ran = papermill.execute_notebook(
        shipped("notebooks") / "find.ipynb", tmp_path / "out.ipynb", progress_bar=False
    )
    outputs = [output for cell in ran.cells for output in cell.get("outputs", [])]
    assert any("application/vnd.jupyter.widget-view+json" in output.get("data", {}) for output in outputs)


def test_a_dry_run_counts_only_what_the_model_suggested(make_folder):
    photos = PhotoSearch(make_folder(numbers=range(50)), features="color_texture")
    photos.configure(grid=32, cutoff=1)
    photos.answer({photos.grid[0]: "relevant"})
    stops = []
    for _ in range(4):  # The first grid was chosen before there was anything to go on.
        photos.answer_rest("irrelevant")
        stops.append(photos.progress.stop)
    assert stops == [False, False, False, True]
    assert "You can stop" not in photos.progress.text and photos.progress.recall[0] < 0.5
    photos.add_example(photos.gallery.path(0))
    assert not photos.progress.stop


def menu(reply):
    return {name: key for key, name in reply["view"]["searches"]}


@pytest.mark.parametrize(
    "name",
    ["Sunflowers: best", "leopards 100%", "猫\u3000犬", "👩\u200d🌾", "cafe\u0301", "con", "a\udcffb", "%FF"],
)
def test_a_search_opens_from_the_menu_whatever_its_folder_is_called(ask, folder, name):
    other = PhotoSearch(folder, "old", "color_texture")
    other.answer({other.grid[0]: "relevant"})
    other.saved.folder.rename(other.saved.folder.with_name(name))
    (key,) = (key for shown, key in menu(ask("refresh")).items() if shown != "photos")
    assert ask("open", key=key)["view"]["counts"]["relevant"] == 1
    ask("answer", picture=other.grid[1], answer="skip")
    (saved,) = saved_searches()
    assert len(SavedSearch(saved.name).read().answers()) == 2


def test_another_folders_search_keeps_its_folder_and_features(ask, make_folder):
    other = PhotoSearch(home := make_folder("home", range(20, 24)), "theirs", "histogram")
    other.answer({other.grid[0]: "relevant"})
    before = other.saved.log.read_bytes()
    reply = ask("open", key=menu(ask("refresh"))["theirs"])
    assert str(home) in reply["message"] and other.saved.log.read_bytes() == before
    ask("answer", picture=ids(reply)[0], answer="irrelevant")
    for again in (PhotoSearch(home), PhotoSearch(name="theirs")):
        assert (again.place, again.indexer.store.name, len(again.answers)) == (str(home), "histogram", 2)


def test_new_rename_and_delete(ask, folder):
    ask("answer", picture=ids(ask("new", name="cats"))[0], answer="relevant")
    watcher = PhotoSearch(folder, "cats")
    assert ask("new", name="dogs")["view"]["counts"]["relevant"] == 0
    for do in ("new", "rename"):
        reply = ask(do, name=" CATS")
        assert "already" in reply["error"] and reply["view"]["name"] == "dogs"
    ask("open", key=menu(reply)["cats"])
    assert list(menu(ask("rename", name="lions?"))) == ["dogs", "lions?"]
    watcher.answer({watcher.grid[1]: "relevant"})
    assert ask("refresh")["view"]["counts"]["relevant"] == 2
    assert list(menu(ask("delete"))) == ["dogs"] == [saved.name for saved in saved_searches()]


def test_an_answer_to_a_deleted_search_goes_to_no_other(ask):
    ask("new", name="kept")
    picture = ids(ask("new", name="doomed"))[0]
    shutil.rmtree(ask.session.photos.saved.folder)
    reply = ask("answer", picture=picture, answer="relevant", turn=2)
    assert "deleted" in reply["error"] and reply["view"]["name"] not in ("kept", "doomed")
    assert "error" in ask("answer", picture=picture, answer="relevant", turn=2)
    assert [(saved.name, saved.read().answers()) for saved in saved_searches()] == [("kept", {})]


def test_the_enlargement_never_shows_the_file_that_took_a_pictures_name(ask, folder):
    photos = ask.session.photos
    id_ = photos.gallery.collection.ids[photos.gallery.names.index("cat/00.jpg")]
    ask("answer", picture=id_, answer="relevant")
    cat = np.asarray(Image.open(folder / "cat/00.jpg"), float)
    (folder / "grass/00.jpg").replace(folder / "cat/00.jpg")
    shown = Image.open(io.BytesIO(b64decode(ask("enlarge", picture=id_)["pictures"][id_])))
    assert np.abs(np.asarray(shown) - cat).mean() < 5


def test_browse_knows_every_name_of_a_picture(folder):
    shutil.copy(folder / "cat/00.jpg", folder / "cat/a cafe\u0301 far away.jpg")
    session = Session(PhotoSearch(folder, features="color_texture"))
    reply = session.respond({"do": "list", "listing": {"tab": "files", "filter": "CAFÉ"}})
    assert [(tile["name"][:9], tile["files"]) for tile in reply["view"]["listing"]["tiles"]] == [
        ("cat/a caf", 2)
    ]


def test_a_skipped_likely_picture_does_not_keep_the_search_going(make_folder):
    photos = PhotoSearch(make_folder(numbers=range(50)), features="color_texture")
    grass = [id_ for id_ in photos.gallery.row_of if photos.name_of(id_).startswith("grass")]
    photos.answer({grass[0]: "skip"} | dict.fromkeys(grass[1:], "relevant"))
    for _ in range(8):
        photos.answer_rest("irrelevant")
    assert len(photos.results().predicted) == 1 and photos.progress.text.startswith("You can stop")


def test_a_slip_is_offered_for_a_second_look_until_it_is_confirmed(ask):
    photos = ask.session.photos
    truth = {
        id_: "relevant" if "grass" in photos.name_of(id_) else "irrelevant" for id_ in photos.gallery.row_of
    }
    slip = photos.gallery.collection.ids[photos.gallery.names.index("grass/07.jpg")]
    photos.answer(truth | {slip: "irrelevant"})
    assert ask("list", listing={"tab": "doubtful"})["view"]["listing"]["tiles"][0]["id"] == slip
    ask("answer", picture=slip, answer="irrelevant")
    assert slip not in PhotoSearch(photos.place).doubtful()
    ask("undo")
    assert photos.doubtful()[0] == slip
