"""Tell a `Search` about answers on pictures, wherever those pictures are now."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from repro.datasets.collection import Collection, content_id
from repro.errors import ReproError
from repro.feedback import Search
from repro.feedback.evidence import Point
from repro.images import load_image
from repro.library.gallery import Gallery
from repro.library.log import Judgment
from repro.library.results import Results
from repro.library.saved import SavedSearch
from repro.library.snapshots import keep_up, shared_length

History = Sequence[tuple[str, Judgment]]
"""Pictures with their answers, in order."""

_Told = tuple[str, Judgment, Point | None]


class Replay:
    """One gallery's `Search`. A picture that is not in the gallery counts as an example from outside."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._searches: dict[tuple[str, str, str], Search] = {}
        self._told: list[_Told] = []
        self._outside: dict[str, Any] = {}

    def add_file(self, file: str | os.PathLike[str]) -> str:
        """Make any picture file known, and return its id."""
        store = self.gallery.index.store
        image = load_image(file, store.side, roughly=store.takes_any_size)
        id_ = content_id(Path(file))
        if id_ not in self.gallery.row_of:
            self._outside[id_] = self.gallery.index.vector(image)
        return id_

    def add_saved(self, saved: SavedSearch) -> list[str]:
        """Make known the search's pictures that are not here. Returns those of which it has no copy."""
        copies = {
            id_: saved.copy_of(id_)
            for id_, answer in saved.answers().items()
            if answer != "skip" and id_ not in self.gallery.row_of and id_ not in self._outside
        }
        if found := {id_: copy for id_, copy in copies.items() if copy}:
            files = list(found.values())
            rows = self.gallery.index.vectors(Collection(saved.name, files, [*map(content_id, files)]))
            self._outside.update((id_, rows[[number]]) for number, id_ in enumerate(found))
        return [id_ for id_ in copies if id_ not in found]

    def results(
        self,
        answers: History,
        points: Mapping[str, Point],
        words: str,
        pictures: Collection,
        cutoff: float = 0.5,
    ) -> Results:
        """The results for any pictures. None of them affects another's score."""
        index, search = self.gallery.index, self.search(answers, points, words)
        rows = index.matrix if pictures.ids == self.gallery.collection.ids else index.vectors(pictures)
        prior = rows @ index.store.text_vector(words) if words else None
        last = dict(answers)
        labels = np.array(
            [{"relevant": 1, "irrelevant": -1}.get(last.get(id_, ""), 0) for id_ in pictures.ids]
        )
        return Results.of(
            labels, search.decision_function(rows, prior), search.predict_proba(rows, prior)[:, 1], cutoff
        )

    def search(
        self,
        answers: History,
        points: Mapping[str, Point],
        words: str = "",
        sampler: str = "exact",
        goal: str = "teach",
    ) -> Search:
        """The search after exactly these answers. It recomputes only what differs from the last call."""
        if (search := self._searches.get((sampler, goal, words))) is None:
            search = Search(self.gallery.pool, sampler=sampler, goal=goal)
            if words:
                search.add_prior(self.gallery.index.similarity(words))
            self._searches, self._told = {(sampler, goal, words): search}, []
        wanted = self._usable(answers, points)
        shared = shared_length(wanted, self._told)
        if extra := len(search.answers) - shared:
            search.undo(extra)
        del self._told[shared:]
        for id_, answer, point in wanted[shared:]:
            if (row := self.gallery.row_of.get(id_)) is None:
                search.add_example(self._outside[id_], answer == "relevant", point)
            elif answer == "skip":
                search.skip(row)
            else:
                search.label(row, answer == "relevant", point)
            self._told.append((id_, answer, point))
        keep_up(self.gallery.index, search.state)
        return search

    def close(self) -> None:
        """Bring the model's snapshot up to date."""
        for search in self._searches.values():
            keep_up(self.gallery.index, search.state, is_closing=True)

    def _usable(self, answers: History, points: Mapping[str, Point]) -> list[_Told]:
        """A picture from outside has no row on which to change an answer, so it comes once, with its last."""
        last, usable = dict(answers), []
        for id_, answer in answers:
            if id_ not in self.gallery.row_of and (
                id_ not in self._outside or (answer := last.pop(id_, "skip")) == "skip"
            ):
                continue
            usable.append((id_, answer, points.get(id_) if answer == "relevant" else None))
        return usable


def prepare_model(folder: Path, gallery: Gallery) -> None:
    """Fit the saved search in `folder` to a new gallery, so that its snapshot is there when it is needed."""
    with suppress(ReproError, OSError):  # The search's own window will meet it too, and report it.
        saved, replay = SavedSearch(folder).read(), Replay(gallery)
        replay.add_saved(saved)
        replay.search(
            saved.history(), saved.points(), saved.words() if gallery.index.store.feature.text else ""
        )


def lost_note(lost: list[str]) -> str:
    """What to say about the pictures that `Replay.add_saved` could not make known."""
    return f"Answers unused, since neither their pictures nor sound copies can be found: {len(lost):,}"
