"""A saved search, opened on a folder. The log is the only state: every change is saved, then replayed."""

import io
import os
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from repro.datasets.reading import READ_SIDE
from repro.errors import ReproError, look_up
from repro.features import deep
from repro.features.registry import FEATURES
from repro.features.store import VectorStore
from repro.feedback import GOALS, SAMPLERS, Search
from repro.images import UnreadableImage, load_image
from repro.library.gallery import Gallery, place
from repro.library.indexer import Indexer
from repro.library.indexing import default_features
from repro.library.replay import Replay
from repro.library.saved import Judgment, SavedSearch, saved_searches
from repro.library.thumbnails import ThumbnailStore, jpeg

DEMO = "crops"
DEFAULTS: dict[str, Any] = {"sampler": "exact", "goal": "collect", "grid": 12, "cutoff": 0.5}
LARGEST_GRID = 100


class Results(NamedTuple):
    """Rows of the gallery, best first, and one probability and score per row of it."""

    ranking: np.ndarray
    confirmed: np.ndarray
    predicted: np.ndarray  # without a label, and at or above the cut-off
    below: np.ndarray  # without a label, and below it
    probabilities: np.ndarray
    scores: np.ndarray

    @property
    def wrong(self) -> float:
        """How many of the predicted pictures the model expects not to be relevant."""
        return float((1 - self.probabilities[self.predicted]).sum())

    @property
    def missed(self) -> float:
        """How many relevant pictures it expects below the cut-off."""
        return float(self.probabilities[self.below].sum())


class PhotoSearch:
    """Find every picture of one thing in a folder. Pictures are named by their content ids.

    Args:
        folder: A folder or a data set's name. By default the search's own, or else the demo pictures.
        name: A saved search, which is made if it is new. By default the last one used on the folder.
        features: By default the search's own, or else the best that are installed.
        wait: If False, index in the background, and let `refresh` take in what is ready.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        name: str | None = None,
        features: str | None = None,
        wait: bool = True,
    ) -> None:
        self.place, saved, features = resolve(folder, name, features)
        self.indexer = Indexer(self.place, VectorStore(features), wait)
        self._replay: Replay | None = None
        self.open(saved.name)

    def open(self, name: str) -> None:
        """Turn to another search, new or saved, on the same pictures."""
        self.saved = SavedSearch(name).read()
        # Undo leaves alone what another window does from now on.
        self._undoable = list(self.saved.steps)
        self.grid = list(self.saved.steps[self._undoable[-1]].grid) if self._undoable else []
        self.refresh()
        self._renew_grid()

    def refresh(self) -> None:
        """Take in newly indexed pictures, and the answers given in other windows."""
        self.gallery = self.indexer.gallery()
        self.saved.read()
        self.settings = {**DEFAULTS, **self.saved.settings}
        self.lost: list[str] = []
        if self.gallery is None:
            return
        if self._replay is None or self._replay.gallery is not self.gallery:
            self._replay = Replay(self.gallery)
        self.lost = self._replay.add_saved(self.saved)
        words = self.saved.words() if self.indexer.store.feature.text else ""
        self._search = self._replay.search(
            self.answers, words, self.settings["sampler"], self.settings["goal"]
        )
        self.grid = [id_ for id_ in self.grid if id_ in self.gallery.row_of]
        if not self.grid:
            self.next_grid()

    @property
    def answers(self) -> dict[str, Judgment]:
        """Each picture's answer in force."""
        return self.saved.answers()

    @property
    def search(self) -> Search:
        """The model, to read from. Its rows are those of `gallery`."""
        self._ready()
        return self._search

    def answer(self, answers: Mapping[str, Judgment]) -> None:
        """Save answers as one step. The grid stays, unless it is one picture or still untouched."""
        gallery = self._ready()
        if unknown := [id_ for id_ in answers if id_ not in gallery.row_of and id_ not in self.answers]:
            raise ReproError(f"There is no picture with the id {unknown[0]}.")
        labelled = [id_ for id_, answer in answers.items() if answer != "skip"]
        for id_, small in self.thumbnails([id_ for id_ in labelled if not self.saved.copy_of(id_)]).items():
            self.saved.keep_copy(id_, ".jpg", small)
        self._save(answers, {id_: self.name_of(id_) for id_ in answers})
        if len(self.grid) == 1 or answers.keys().isdisjoint(self.grid):
            self._renew_grid()

    def answer_rest(self, answer: Judgment) -> None:
        """Give one answer to all of the grid that has none, and ask about new pictures."""
        self.refresh()
        if rest := {id_: answer for id_ in self.grid if id_ not in self.answers}:
            self.answer(rest)
        self.next_grid()

    def add_example(self, file: str | os.PathLike[str], content: bytes | None = None) -> None:
        """Start from a relevant picture, in the folder or not. With `content`, `file` is only its name."""
        try:
            content = Path(file).expanduser().read_bytes() if content is None else content
            image = load_image(io.BytesIO(content), READ_SIDE)
        except OSError as error:
            raise UnreadableImage(str(file), str(error.strerror).lower()) from error
        except UnreadableImage as error:
            raise UnreadableImage(str(file), error.reason) from error
        id_, lossless = sha256(content).hexdigest(), io.BytesIO()
        Image.fromarray(image).save(lossless, "PNG")
        self.saved.keep_copy(id_, ".png", lossless.getvalue())
        self._save({id_: "relevant"}, {id_: Path(file).name})
        self.next_grid()

    def set_words(self, words: str) -> None:
        """Start from words, in place of any earlier ones."""
        self._ready()
        if (words := words.strip()) and self._replay:
            self._replay.prior(words)  # Words that fail must not be saved.
        self._save({}, {}, words)
        self.next_grid()

    def undo(self) -> None:
        """Take back this window's last step, and show the grid in which it was taken."""
        self.saved.read()
        if self.can_undo:
            step = next(self.saved.steps[id_] for id_ in reversed(self._undoable) if id_ in self.saved.steps)
            self.saved.undo(step.id)
            self.grid = list(step.grid)
            self.refresh()

    @property
    def can_undo(self) -> bool:
        """Whether `undo` would do anything."""
        return any(id_ in self.saved.steps for id_ in reversed(self._undoable))

    def configure(self, **settings: Any) -> None:
        """Save a new `sampler`, `goal`, `grid` size or `cutoff` probability."""
        for key in settings:
            look_up(DEFAULTS, key, "setting")
        merged = {**self.settings, **settings}
        look_up(SAMPLERS, merged["sampler"], "sampler")
        look_up(GOALS, merged["goal"], "goal")
        if not (isinstance(merged["grid"], int) and 1 <= merged["grid"] <= LARGEST_GRID):
            raise ReproError(f"A grid holds 1 to {LARGEST_GRID} pictures, not {merged['grid']!r}.")
        if not (isinstance(merged["cutoff"], int | float) and 0 <= merged["cutoff"] <= 1):
            raise ReproError(f"The cut-off is a probability from 0 to 1, not {merged['cutoff']!r}.")
        self.saved.configure({**self._whereabouts(), **settings})
        self.refresh()
        if self.gallery and settings.keys() - {"cutoff"}:
            self.next_grid()

    def next_grid(self) -> None:
        """Ask about new pictures."""
        if self.gallery is not None:
            self.grid = [
                self.gallery.collection.ids[row] for row in self.search.suggest(self.settings["grid"])
            ]

    def results(self) -> Results:
        """The ranking, divided at the cut-off. With nothing relevant to go on, nothing is predicted."""
        search = self.search
        ranking, probabilities, labels = search.ranking(), search.probabilities, list(search.labels.values())
        unlabelled = ranking[sum(labels) : len(ranking) - labels.count(False)]
        above = (probabilities[unlabelled] >= self.settings["cutoff"]) & self.started
        confirmed = ranking[: sum(labels)]
        return Results(
            ranking, confirmed, unlabelled[above], unlabelled[~above], probabilities, search.scores
        )

    @property
    def started(self) -> bool:
        """Whether there is a relevant picture, or there are words, to go on."""
        return "relevant" in self.answers.values() or bool(
            self.saved.words() and self.indexer.store.feature.text
        )

    def name_of(self, id_: str) -> str:
        """The picture's path below the folder or, if it is not there, the name that it last had."""
        if self.gallery and id_ in self.gallery.row_of:
            return self.gallery.names[self.gallery.row_of[id_]]
        return self.saved.names.get(id_, "")

    def file_of(self, id_: str) -> Path | None:
        """The original if it is in the folder, else the search's own copy."""
        if self.gallery and id_ in self.gallery.row_of:
            return self.gallery.path(self.gallery.row_of[id_])
        return self.saved.copy_of(id_) if id_ in self.answers else None

    def thumbnails(self, ids: list[str]) -> dict[str, bytes]:
        """A small JPEG of each picture that can still be had."""
        found = ThumbnailStore().of({id_: file for id_ in ids if (file := self.file_of(id_))})
        for id_ in ids:
            if id_ not in found and id_ in self.answers and (copy := self.saved.copy_of(id_)):
                with suppress(UnreadableImage):
                    found[id_] = jpeg(load_image(copy))
        return found

    def _ready(self) -> Gallery:
        if self.gallery is None:
            raise ReproError("No picture is indexed yet.")
        return self.gallery

    def _whereabouts(self) -> dict[str, str]:
        return {"folder": self.place, "features": self.indexer.store.name}

    def _save(
        self, answers: Mapping[str, Judgment], names: Mapping[str, str], words: str | None = None
    ) -> None:
        if not self._whereabouts().items() <= self.saved.read().settings.items():
            self.saved.configure(self._whereabouts())
        self._undoable.append(self.saved.add_step(answers, names, words, self.grid))
        self.refresh()

    def _renew_grid(self) -> None:
        """Replace the grid, unless the user is half-way through it."""
        if len({id_ in self.answers for id_ in self.grid}) < 2:
            self.next_grid()


def resolve(
    folder: str | os.PathLike[str] | None, name: str | None, features: str | None
) -> tuple[str, SavedSearch, str]:
    """Fill in the defaults of `PhotoSearch`: the place, the saved search and the features."""
    saved = None if name is None else SavedSearch(name).read()
    if folder is None:
        folder = saved.settings.get("folder", DEMO) if saved else DEMO
    where = place(folder)
    saved = saved or _last_used_on(where)
    return (
        where,
        saved,
        features or features_of(saved) or ("classic" if where == DEMO else default_features()),
    )


def features_of(saved: SavedSearch) -> str | None:
    """The features that the search last used, if they can be had here."""
    name = saved.settings.get("features")
    return name if name in FEATURES and (deep.installed() or not FEATURES[name].model) else None


def _last_used_on(where: str) -> SavedSearch:
    others = saved_searches()
    for saved in others:
        with suppress(ReproError):  # Opening a damaged search by name says what is wrong with it.
            if saved.read().settings.get("folder") == where:
                return saved
    taken, stem = {saved.name.casefold() for saved in others}, Path(where).name[:40].strip() or "search"
    names = (stem if number == 1 else f"{stem} {number}" for number in range(1, len(taken) + 2))
    return SavedSearch(next(name for name in names if name.casefold() not in taken))
