"""Which rows start a search: those that are reported, and others for choosing settings."""

import numpy as np
import pandas as pd

from repro.datasets.collection import Box
from repro.errors import ReproError, whole_number
from repro.evaluation.data import usable_classes

Query = tuple[int, int]
"""The number of a class, and a row in it."""


def reported_queries(classes: pd.DataFrame, per_class: int, seed: int) -> list[Query]:
    """Random rows of each class, but never all of them. Asking for fewer gives the first of the same ones."""
    return _first(_shuffled(classes, seed), per_class)


def development_queries(classes: pd.DataFrame, per_class: int, seed: int, total: int) -> list[Query]:
    """About `total` rows of the even-numbered classes, none of which is a reported query of any class."""
    members = _shuffled(classes, seed)
    reported = [row for _, row in _first(members, per_class)]
    even = {number: rows[~np.isin(rows, reported)] for number, rows in members.items() if number % 2 == 0}
    each = -(-whole_number("queries", total, least=1) // max(len(even), 1))
    if found := [(number, row) for number, rows in even.items() for row in rows[::-1][:each].tolist()]:
        return found
    raise ReproError("The even-numbered classes have no rows to tune on. Lower queries_per_class.")


def larger_half(classes: pd.DataFrame, largest: list[dict[int, Box]]) -> pd.DataFrame:
    """The rows of each class in which its thing is at least of the median size, as an example would be."""
    areas = pd.DataFrame(
        {n: pd.Series({r: b.area for r, b in each.items()}, dtype=float) for n, each in enumerate(largest)}
    )
    areas = areas.reindex(classes.index).fillna(0).set_axis(classes.columns, axis=1).where(classes)
    return areas >= areas.median()


def _first(members: dict[int, np.ndarray], per_class: int) -> list[Query]:
    count = whole_number("queries_per_class", per_class, least=1)
    return [(number, row) for number, rows in members.items() for row in rows[:-1][:count].tolist()]


def _shuffled(classes: pd.DataFrame, seed: int) -> dict[int, np.ndarray]:
    random, members = np.random.default_rng(whole_number("seed", seed)), classes.to_numpy()
    usable = usable_classes(classes, inside=2, outside=1).tolist()  # One to ask with, and one to find.
    return {number: random.permutation(np.flatnonzero(members[:, number])) for number in usable}
