"""Queries, and a simulated user who answers a `Search`."""

from collections.abc import Sequence

import numpy as np

from repro.errors import ReproError
from repro.feedback.matrix import smallest
from repro.feedback.search import Search


def reported_queries(labels: np.ndarray, per_class: int, seed: int) -> np.ndarray:
    """Rows, shaped (classes, queries). Asking for fewer gives the first of the same queries."""
    members = _shuffled_classes(labels, seed)
    return np.array([rows[: min(per_class, min(map(len, members)) - 1)] for rows in members])


def development_rows(labels: np.ndarray, per_class: int, seed: int, total: int) -> np.ndarray:
    """About `total` rows of the even-numbered classes, none of which is a reported query."""
    taken = reported_queries(labels, per_class, seed).shape[1]
    even = _shuffled_classes(labels, seed)[::2]
    return np.concatenate([rows[taken:][::-1][: -(-total // len(even))] for rows in even])


def _shuffled_classes(labels: np.ndarray, seed: int) -> list[np.ndarray]:
    random = np.random.default_rng(seed)
    members = [random.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]
    if min(map(len, members)) < 2:
        raise ReproError("Every class needs at least two pictures: one to ask with, and one to find.")
    return members


def first_rows(search: Search, query: int, count: int) -> list[int]:
    """The query and its nearest neighbours: the first page of a search by example (a reconstruction)."""
    distances = search.pool.rbf.squared_distances(query).copy()
    distances[query] = -1
    return smallest(distances, count, search.state.available).tolist()


class User:
    """Answers from the truth, but errs on a share of the rows and skips another share.

    The mistakes belong to rows, so that every method meets the same ones. The query is never among them.
    """

    def __init__(self, relevant: np.ndarray, query: int, errs: float = 0, skips: float = 0, seed: int = 0):
        luck = np.random.default_rng([seed, query]).random(len(relevant))
        luck[query] = 1
        self._says = relevant ^ (luck < errs)
        self._skips = (errs <= luck) & (luck < errs + skips)

    def answer(self, search: Search, rows: Sequence[int]) -> None:
        for row in rows:
            if self._skips[row]:
                search.skip(row)
            else:
                search.label(row, self._says[row])

    def play_round(self, search: Search, count: int, one_by_one: bool) -> None:
        """Answer `count` suggestions, as one grid or each before the next is picked."""
        for size in [1] * count if one_by_one else [count]:
            self.answer(search, search.suggest(size))
