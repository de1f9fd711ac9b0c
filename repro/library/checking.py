"""The spot check of an open search. `spot_check.py` has its statistics."""

from collections.abc import Callable

import numpy as np

from repro.errors import ReproError
from repro.library import spot_check
from repro.library.log import Draw
from repro.library.results import Results
lazy from repro.library.photo_search import PhotoSearch


class SpotCheck:
    """It keeps nothing of its own: a sample is a step in the search's log, which `save` writes."""

    def __init__(self, photos: PhotoSearch, save: Callable[[Draw], None]) -> None:
        self._photos, self._save = photos, save

    def plan(self) -> spot_check.Plan:
        """What a check would cost now, and the best bound on recall that it could give."""
        results = self._unanswered()
        return spot_check.plan(len(results.confirmed), len(results.predicted), len(results.below))

    def start(self, random_state: int | None = None) -> None:
        """Draw the sample of `plan`. The grids then show it, until all of it has answers."""
        self._photos.refresh()
        if self.left:
            raise ReproError("A spot check is under way. Finish it, or give it up.")
        results, gallery, random = (
            self._unanswered(),
            self._photos.gallery,
            np.random.default_rng(random_state),
        )
        assert gallery is not None
        groups = gallery.ids_of(results.predicted), gallery.ids_of(results.below)
        self._save(spot_check.draw(self.plan(), *groups, gallery.digest, random))
        self._photos.next_grid()

    def give_up(self) -> None:
        """End the check that is under way. Its answers stay."""
        self._photos.refresh()
        if self.left:
            self._save(Draw())
            self._photos.next_grid()

    @property
    def left(self) -> list[str]:
        """The sample's pictures that have no answer yet."""
        answers = self._photos.answers
        return [id_ for drawn, _ in self._draws()[-1:] for id_ in drawn.sample if id_ not in answers]

    def outcome(self, results: Results | None = None) -> spot_check.Outcome | None:
        """What a finished check shows about these results, which are by default the present ones."""
        draws, gallery = self._draws(), self._photos.gallery
        if not draws or gallery is None or self.left:
            return None
        results = results or self._photos.results()
        exported = gallery.ids_of(results.confirmed, results.predicted)
        found = spot_check.outcome(*draws[-1], self._photos.answers, gallery.row_of, exported)
        repeat = " It was not the first check, so the confidence is lower than stated." * (len(draws) > 1)
        return found._replace(text=found.text + repeat)

    @property
    def is_withdrawn(self) -> bool:
        """Whether the only checks were made before the folder gained or lost a picture."""
        return self._photos.indexer.complete and bool(self._photos.saved.spot_checks()) and not self._draws()

    def _unanswered(self) -> Results:
        if not (self._photos.indexer.complete and self._photos.started):
            raise ReproError("A spot check needs a fully indexed folder, and a relevant picture.")
        return self._photos.results().among(self._photos.search.state.available)

    def _draws(self) -> list[tuple[Draw, set[str]]]:
        """A sample says nothing about other pictures than those that it was drawn from."""
        gallery, draws = self._photos.gallery, self._photos.saved.spot_checks()
        return [each for each in draws if gallery and each[0].pictures == gallery.digest]
