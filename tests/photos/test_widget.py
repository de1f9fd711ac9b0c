import json

import numpy as np
import papermill
import pytest

from repro.library import PhotoSearch
from repro.library.stopping import stop_cue
from repro.storage import shipped
from repro.widgets.search_widget import SearchWidget, whole_page


@pytest.fixture
def ask(folder):
    widget = SearchWidget(PhotoSearch(folder, features="color_texture"))

    def ask(do, *buffers, **request):
        return json.loads(json.dumps(widget.respond({"do": do, **request}, buffers)[0], allow_nan=False))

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
    ask("upload", (folder / "grass/00.jpg").read_bytes(), start=0)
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
    assert (last["page"], last["pages"], len(last["tiles"])) == (1, 2, 6)
    found = ask("list", listing={"filter": "CAT/1"})["view"]["listing"]["tiles"]
    assert [tile["name"] for tile in found] == ["cat/10.jpg", "cat/11.jpg"]


def test_errors_come_back_with_a_view_and_change_nothing(ask, tmp_path):
    before = ask("refresh")
    for request in (
        {"do": "answer", "picture": "0" * 64, "answer": "relevant"},
        {"do": "answer", "picture": ids(before)[0], "answer": "maybe"},
        {"do": "example", "name": "empty.jpg"},
        {"do": "open", "name": " "},
        {"do": "export", "destination": str(tmp_path), "copies": True},
        {"do": "dance"},
    ):
        reply = ask(**request)
        assert reply["error"] and reply["view"]["grid"] == before["view"]["grid"]
    assert "no folder" in whole_page(str(tmp_path / "gone"), None, "histogram").value


def test_the_notebook_shows_the_widget(tmp_path):
    ran = papermill.execute_notebook(
        shipped("notebooks") / "find.ipynb", tmp_path / "out.ipynb", progress_bar=False
    )
    outputs = [output for cell in ran.cells for output in cell.get("outputs", [])]
    assert any("application/vnd.jupyter.widget-view+json" in output.get("data", {}) for output in outputs)


def test_a_dry_run_counts_only_guesses_and_must_be_long_while_many_are_expected(make_folder):
    photos = PhotoSearch(make_folder(numbers=range(50)), features="color_texture")
    photos.configure(grid=32, cutoff=1)

    def stops(expected):
        results = photos.results()
        chances = np.full(150, expected / len(results.below))
        return stop_cue(photos, results._replace(probabilities=chances)).stop

    photos.answer({photos.grid[0]: "relevant"})
    outcomes = []
    for _ in range(4):  # The first grid was chosen before there was anything to go on.
        photos.answer_rest("irrelevant")
        outcomes.append((stops(expected=1), stops(expected=20)))
    assert outcomes == [(False, False), (True, False), (True, False), (True, True)]
