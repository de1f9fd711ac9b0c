"""A saved search, opened on a folder. The log is the only state: every change is saved, then replayed."""

import io
import math
import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image

from repro.datasets.reading import READ_SIDE
from repro.errors import ReproError
from repro.features.region_records import RegionRecords
from repro.feedback import Search
from repro.feedback.regions import checked_point
from repro.images import UnreadableImage, load_image
from repro.library.checking import SpotCheck
from repro.library.gallery import Gallery
from repro.library.indexer import Indexer
from repro.library.log import Judgment, Step
from repro.library.opening import last_used_in, open_search
from repro.library.progress import Progress, progress_of
from repro.library.replay import Replay, prepare_model
from repro.library.results import Results
from repro.library.saved import SavedSearch
from repro.library.settings import check_setting, in_force
from repro.library.thumbnails import ThumbnailStore, jpeg
from repro.library.windows import Window, is_open


class PhotoSearch:
    """Find every picture of one thing in a folder. Pictures are named by their content ids.

    Args:
        folder: A folder or a data set's name. By default the search's own, or else the demo pictures.
        name: A saved search, which is made if it is new. By default the last one used on the folder.
        features: By default the search's own, or else the best that are installed.
        wait: If False, index in the background, and let `refresh` take in what is ready.

    Examples:
        >>> photos = PhotoSearch("crops", name="an example")
        >>> photos.answer({photos.grid[0]: "relevant"})
        >>> photos.answer_rest("skip")
        >>> len(photos.answers), len(photos.results().confirmed)
        (12, 1)
        >>> photos.saved.delete()
    """

    _replay: Replay | None = None

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        name: str | None = None,
        features: str | None = None,
        wait: bool = True,
    ) -> None:
        self._start(*open_search(folder, name, features, wait), Window(), is_named=name is not None)

    @classmethod
    def sharing(cls, indexer: Indexer, saved: SavedSearch, window: Window, is_named: bool) -> Self:
        """One of several windows on the same pictures."""
        photos = cls.__new__(cls)
        photos._start(indexer, saved, window, is_named)
        return photos

    def open(self, search: str | SavedSearch, is_named: bool = True) -> None:
        """Turn to another search, new or saved, on the same pictures. Nothing is written to it."""
        self.saved = (SavedSearch(search) if isinstance(search, str) else search).read()
        self._name_is_ours = is_named or self.saved.exists
        self._inherited = set(self.saved.steps)
        latest = self._undoable() or next(reversed(self.saved.steps.values()), None)
        self.grid = list(latest.grid) if latest else []
        self.refresh()
        self._renew_grid()

    def refresh(self) -> None:
        """Take in newly indexed pictures, and the answers given in other windows."""
        self._read_log()
        # A table of labels comes from no window, so any window that has shown it may take it back.
        self._inherited |= {id_ for id_, step in self.saved.steps.items() if not step.window}
        self.gallery = self.indexer.gallery(partial(prepare_model, self.saved.folder))
        self.settings = in_force(self.saved.settings)
        self.lost: list[str] = []
        if self.gallery is None:
            if not self.grid or not self.indexer.first.keys() >= set(self.grid):
                self.next_grid()
            return
        has_grown = self._replay is not None and self._replay.gallery is not self.gallery
        if self._replay is None or has_grown:
            self._replay = Replay(self.gallery)
        self.lost = self._replay.add_saved(self.saved)
        self._search = self._replay.search(
            self.saved.history(),
            self.saved.points(),
            self.words,
            self.settings["sampler"],
            self.settings["goal"],
        )
        self.grid = [id_ for id_ in self.grid if id_ in self.gallery.row_of]
        if not self.grid:
            self.next_grid()
        elif has_grown and len(self.grid) < (size := self.settings["grid"]):  # It was all that was indexed.
            more = (id_ for id_ in self.gallery.ids_of(self._search.suggest(size)) if id_ not in self.grid)
            self.grid = [*self.grid, *more][:size]

    def close(self) -> None:
        """Leave this window's steps to be undone by others, and let a large search reopen sooner.

        No answer depends on this: each is saved when it is given.
        """
        self.window.close()
        if self._replay:
            self._replay.close()

    @property
    def answers(self) -> dict[str, Judgment]:
        """Each picture's answer in force."""
        return self.saved.answers()

    @property
    def words(self) -> str:
        """The words that the search starts from, if these features can read them."""
        return self.saved.words() if self.indexer.store.feature.text else ""

    @property
    def has_regions(self) -> bool:
        """Whether these features can use a point."""
        return self.indexer.store.feature.scaling is RegionRecords

    @property
    def started(self) -> bool:
        """Whether there is a relevant picture, or there are words, to go on."""
        return "relevant" in self.answers.values() or bool(self.words)

    @property
    def search(self) -> Search:
        """The model, to read from. Its rows are those of `gallery`."""
        self._ready()
        return self._search

    def answer(self, answers: Mapping[str, Judgment], points: Mapping[str, Any] | None = None) -> None:
        """Save answers as one step. The grid stays, unless it is one picture or still untouched.

        `points` says where the thing is in some of the relevant pictures, as (x, y) from 0 to 1.
        """
        points = {id_: checked_point(point) for id_, point in (points or {}).items()}
        if any(answers.get(id_) != "relevant" for id_ in points):
            raise ReproError("A point says where the thing is, so only a relevant picture can have one.")
        self._read_log()
        if unknown := [id_ for id_ in answers if not self._name_here(id_) and id_ not in self.saved.names]:
            raise ReproError(f"There is no picture with the id {unknown[0]}.")
        self.saved.check(answers)
        labelled = [id_ for id_, answer in answers.items() if answer != "skip"]
        for id_, small in self.thumbnails([id_ for id_ in labelled if not self.saved.copy_of(id_)]).items():
            self.saved.keep_copy(id_, ".jpg", small)
        self._save(answers, {id_: self.name_of(id_) for id_ in answers}, points=points)
        if len(self.grid) == 1 or answers.keys().isdisjoint(self.grid):
            self._renew_grid()

    def answer_rest(self, answer: Judgment, grid: Sequence[str] | None = None) -> None:
        """Give one answer to all of the grid that has none, and ask about new pictures."""
        self.refresh()
        self.grid = self.grid if grid is None else list(grid)
        if rest := {id_: answer for id_ in self.grid if id_ not in self.answers}:
            self.answer(rest)
        self.next_grid()

    def add_example(
        self, file: str | os.PathLike[str], content: bytes | None = None, point: Any = None
    ) -> None:
        """Start from a relevant picture, in the folder or not. With `content`, `file` is only its name."""
        point = None if point is None else checked_point(point)
        try:
            content = Path(file).expanduser().read_bytes() if content is None else content
            image = load_image(io.BytesIO(content), READ_SIDE)
        except OSError as error:
            raise UnreadableImage(str(file), str(error.strerror).lower()) from error
        except UnreadableImage as error:
            raise UnreadableImage(str(file), error.reason) from error
        id_, lossless = sha256(content).hexdigest(), io.BytesIO()
        Image.fromarray(image).save(lossless, "PNG")
        self._read_log()
        self.saved.keep_copy(id_, ".png", lossless.getvalue())
        self._save({id_: "relevant"}, {id_: Path(file).name}, points={id_: point} if point else {})
        self.next_grid()

    def set_words(self, words: str) -> None:
        """Start from words, in place of any earlier ones."""
        if words := words.strip():
            self.indexer.store.text_vector(words)  # Words that fail must not be saved.
        self._save({}, {}, words=words)
        self.next_grid()

    def undo(self) -> Step | None:
        """Take back the last step that is not another open window's, and show the grid that it had."""
        shown = set(self.saved.steps)
        self._read_log()
        if any(not step.window and id_ not in shown for id_, step in self.saved.steps.items()):
            self.refresh()
            raise ReproError(
                "Nothing was undone, since a table of labels has just come in. Undo again to take it back."
            )
        if step := self._undoable():
            self.saved.undo(step.id)
            self.grid = list(step.grid)
        self.refresh()
        return step

    @property
    def can_undo(self) -> bool:
        """Whether `undo` would do anything."""
        return self._undoable() is not None

    def configure(self, **settings: Any) -> None:
        """Save a new `sampler`, `goal`, `grid` size or `cutoff` probability."""
        for key, value in settings.items():
            check_setting(key, value)
        self._note_use()
        if settings:
            self.saved.configure(settings)
        self.refresh()
        if settings.keys() - {"cutoff"}:
            self.next_grid()

    def next_grid(self) -> None:
        """Ask about new pictures."""
        size = self.settings["grid"]
        if self.gallery is None:
            self.grid = [id_ for id_ in self.indexer.first if id_ not in self.answers][:size]
        else:
            self.grid = self.check.left[:size] or self.gallery.ids_of(self.search.suggest(size))

    def doubtful(self) -> list[str]:
        """The few pictures whose answers are most worth a second look. Answer them again, either way."""
        return self._ready().ids_of(self.search.doubtful())

    def results(self, cutoff: float | None = None) -> Results:
        """The ranking, divided at the cut-off."""
        search = self.search
        labels = np.zeros(len(search.pool), np.int8)
        labels[list(search.labels)] = np.where(list(search.labels.values()), 1, -1)
        return Results.of(labels, search.scores, search.probabilities, self.cutoff(cutoff))

    @property
    def progress(self) -> Progress:
        """Whether to stop, a sentence on that, and the likely range of the share found so far."""
        return (
            self.progress_at(self.results())
            if self.gallery
            else Progress(False, "No picture is indexed yet.", (0, 1))
        )

    def progress_at(self, results: Results) -> Progress:
        """The same, from results that are at hand."""
        if not self.indexer.complete:
            return Progress(False, "More pictures are on their way: indexing is not finished.", (0, 1))
        if not self.search.state.available.any():
            return Progress(True, "Every picture has an answer.", (1, 1))
        if not self.started:
            return Progress(False, "Nothing is marked relevant yet.", (0, 0))
        checked = self.check.outcome(results)
        # A skipped picture is never asked about again, so going on cannot settle it.
        progress = progress_of(
            results.among(self.search.state.available), self.saved.asked(), checked.missed if checked else 0
        )
        if left := self.check.left:
            return Progress(False, f"Spot check: {len(left):,} random pictures to go.", progress.recall)
        return progress

    @property
    def check(self) -> SpotCheck:
        """A bound on recall, from a random sample."""
        return SpotCheck(self, lambda drawn: self._save({}, {}, check=drawn))

    def cutoff(self, given: float | None = None) -> float:
        """The given cut-off, or the search's own. With nothing relevant to go on, nothing can pass it."""
        return (self.settings["cutoff"] if given is None else given) if self.started else math.inf

    def name_of(self, id_: str) -> str:
        """The picture's path below the folder or, if it is not there, the name that it last had."""
        return self._name_here(id_) or self.saved.names.get(id_, "")

    def file_of(self, id_: str) -> Path | None:
        """The file that held the picture when the folder was read."""
        return self.indexer.folder.root / name if (name := self._name_here(id_)) else None

    def thumbnails(self, ids: list[str]) -> dict[str, bytes]:
        """A small JPEG of each picture that can still be had."""
        found = ThumbnailStore().of({id_: file for id_ in ids if (file := self.file_of(id_))})
        for id_ in ids:
            if id_ not in found and id_ in self.saved.names and (copy := self.saved.copy_of(id_)):
                found[id_] = jpeg(load_image(copy))
        return found

    def _start(self, indexer: Indexer, saved: SavedSearch, window: Window, is_named: bool) -> None:
        self.indexer, self.place, self.window = indexer, indexer.place, window
        self.open(saved, is_named)

    def _ready(self) -> Gallery:
        if self.gallery is None:
            raise ReproError("No picture is indexed yet.")
        return self.gallery

    def _name_here(self, id_: str) -> str | None:
        if self.gallery is None:
            return self.indexer.first.get(id_)
        return self.gallery.names[self.gallery.row_of[id_]] if id_ in self.gallery.row_of else None

    def _read_log(self) -> None:
        if self.saved.read().exists and not self._name_is_ours:
            if self.place not in self.saved.used:  # Another folder of the same name was quicker to use it.
                self.saved = last_used_in(self.place)
            self._name_is_ours = self.saved.exists

    def _undoable(self) -> Step | None:
        still_open = cache(is_open)
        for step in reversed(self.saved.steps.values()):
            if step.window == self.window.id or (step.id in self._inherited and not still_open(step.window)):
                return step
        return None

    def _note_use(self) -> None:
        self._read_log()
        self.saved.note_use(self.place, self.indexer.store.name, self.gallery.row_of if self.gallery else ())

    def _save(self, answers: Mapping[str, Judgment], names: Mapping[str, str], **more: Any) -> None:
        self._note_use()
        self.saved.add_step(answers, names, grid=self.grid, window=self.window.claim(), **more)
        self.refresh()

    def _renew_grid(self) -> None:
        """Replace the grid, unless the user is half-way through it."""
        if len({id_ in self.answers for id_ in self.grid}) < 2:
            self.next_grid()
