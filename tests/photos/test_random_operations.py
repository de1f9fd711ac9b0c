"""Random answers, undos, renames, restores, copies, deletions and windows, against a plain model."""

import random
import shutil
from dataclasses import dataclass, field

import pytest

from repro.library import PhotoSearch, saved_searches
from repro.library.names import new_folder
from repro.library.saved import SearchGone

NAMES = ["a", "b: 1%", "con", "猫"]


@dataclass(eq=False)
class Expected:
    steps: list = field(default_factory=list)  # (window, picture, answer)
    backup: tuple | None = None

    def answers(self):
        return {picture: answer for _, picture, answer in self.steps}


@dataclass(eq=False)
class Opened:
    photos: PhotoSearch
    search: Expected
    inherited: list


@pytest.mark.parametrize("seed", range(8))
def test_every_search_holds_just_its_own_answers(make_folder, seed):
    folder, choose = make_folder(numbers=range(3)), random.Random(seed).choice
    searches, windows = {}, []
    for number in range(70):
        name, other = choose(NAMES), choose(NAMES)
        search, window = searches.get(name), choose(windows) if windows else None
        log = new_folder(name) / "log.jsonl"
        operation = choose(
            ["open", "close", "undo", "rename", "back up", "restore", "delete", "crash"] + ["answer"] * 4
        )
        if operation == "open" or not window:
            (photos := PhotoSearch(folder, name, "color_texture")).configure()
            search = searches.setdefault(name, Expected())
            windows.append(Opened(photos, search, list(search.steps)))
        elif operation == "close":
            window.photos.window.close()
            windows.remove(window)
        elif operation in ("answer", "undo") and window.search not in searches.values():
            with pytest.raises(SearchGone):
                window.photos.answer_rest("relevant") if operation == "answer" else window.photos.undo()
        elif operation == "answer":
            picture, answer = (
                choose(window.photos.gallery.collection.ids),
                choose(["relevant", "irrelevant", "skip"]),
            )
            window.photos.answer({picture: answer})
            window.search.steps.append(((window, number), picture, answer))
            assert window.photos.answers == window.search.answers()
        elif operation == "undo":
            window.photos.undo()
            steps = window.search.steps
            allowed = [
                s for s in steps if s[0][0] is window or (s in window.inherited and s[0][0] not in windows)
            ]
            steps[:] = [step for step in steps if step not in allowed[-1:]]
        elif search and operation == "rename" and other not in searches:
            log.parent.rename(new_folder(other))
            searches[other] = searches.pop(name)
        elif search and operation == "back up":
            search.backup = log.read_bytes(), list(search.steps)
        elif search and operation == "restore" and search.backup:
            if choose([True, False]):
                log.unlink()  # Some programs write a new file, and some write into the old one.
            log.write_bytes(search.backup[0])
            search.steps = list(search.backup[1])
        elif search and operation == "delete":
            shutil.rmtree(log.parent)
            del searches[name]
        elif search and operation == "crash":
            with log.open("ab") as file:
                file.write(b'{"type": "step", "id": "12')
        found = {saved.name: saved.read().answers() for saved in saved_searches()}
        assert found == {name: search.answers() for name, search in searches.items()}
