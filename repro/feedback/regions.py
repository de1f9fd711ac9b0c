"""Which part of a picture makes it relevant: a linear model over regions, for multiple-instance learning.

A rejected picture says no to all its regions. A relevant one says yes to one of them, and which one has to
be found. So choosing those regions and fitting the model take turns.
"""

from typing import Any, NamedTuple

import numpy as np

from repro.errors import ReproError
from repro.features.region_records import UNIT
from repro.feedback._loops import best_products
from repro.feedback.evidence import Item, Point, split_items
from repro.feedback.matrix import sample_rows, smallest
from repro.feedback.parts import in_parts
from repro.feedback.settings import ExactSettings

TURNS = 2
SEEDS = 16  # The first so many relevant pictures start the model.
LOOK_ALIKES = 20
BACKGROUND = 48


def has_regions(values: Any) -> bool:
    """Whether these are the records of `dinov2_regions`, and not a plain matrix."""
    return getattr(getattr(values, "dtype", None), "names", None) == ("whole", "regions", "map")


def checked_point(point: Any) -> Point:
    """Two plain numbers, or an error."""
    try:
        x, y = (float(value) for value in point)
    except TypeError, ValueError:
        x = y = np.nan
    if isinstance(point, str) or not (0 <= x <= 1 and 0 <= y <= 1):
        raise ReproError(f"A point is (x, y), in fractions of the picture from 0 to 1, not {point!r:.60}.")
    return x, y


class RegionModel(NamedTuple):
    """A region with the unit vector r scores w r - 1, and a picture scores as its best region."""

    weights: np.ndarray
    left_out: np.ndarray  # each relevant picture's score by the model without it

    def scores(self, records: np.ndarray) -> np.ndarray:
        """One for each picture."""
        records, found = np.ascontiguousarray(records), np.empty(len(records), np.float32)
        stored, count = records.view(np.int8).reshape(len(records), -1), records["regions"].shape[1]
        step = float(np.abs(self.weights).max()) / (2**15 - 1) or 1.0
        weights, offset = np.rint(self.weights / step).astype(np.int16), records.dtype["whole"].itemsize

        def score(part: slice) -> None:
            found[part] = best_products(weights, stored[part], offset, count) * (step / UNIT)

        in_parts(score, len(records), count)
        return found - 1

    def matches(self, records: np.ndarray) -> np.ndarray:
        """For each picture, its map, as True where the best region lies."""
        return records["map"] == (region_vectors(records) @ self.weights).argmax(axis=1)[:, None, None]


def records_of(pool: np.ndarray, items: list[Item]) -> np.ndarray:
    """The records of some rows and examples."""
    rows, examples = split_items(items)
    found = pool[rows]
    for position, example in examples.items():
        found[position] = example.record
    return found


def scatter(records: np.ndarray) -> np.ndarray:
    """The sum of r r' over all regions of these pictures."""
    regions = region_vectors(records).reshape(-1, records.dtype["regions"].shape[1])
    return regions.T @ regions


def fit(
    relevant: np.ndarray,
    points: list[Point | None],
    rejected_scatter: np.ndarray,
    first_guess: np.ndarray,
    settings: ExactSettings,
) -> RegionModel:
    """Ridge regression to 2 at each relevant picture's chosen region, and to 0 at every rejected region.

    A picture's region is chosen by the model without that picture, or its own choice would confirm itself.
    """
    regions, pictures = region_vectors(relevant), np.arange(len(relevant))
    pointed = pointed_regions(relevant, points) * (
        settings.point_weight + settings.early_weight / len(relevant)
    )
    guess = np.pad(first_guess, [(0, len(relevant) - len(first_guess)), (0, 0)])
    base = rejected_scatter + settings.region_ridge * np.eye(len(rejected_scatter), dtype=np.float32)
    chosen = regions[pictures, _favourites(guess, pointed)][: len(first_guess)]
    for turn in range(TURNS + 1):
        influence = np.linalg.solve(base + chosen.T @ chosen, chosen.T).T
        weights = 2 * influence.sum(axis=0)
        without = np.tile(weights, (len(relevant), 1))
        errors = (2 - chosen @ weights) / (1 - np.einsum("ij,ij->i", chosen, influence))
        without[: len(chosen)] -= errors[:, None] * influence
        merit = np.einsum("ijk,ik->ij", regions, without)
        if turn < TURNS:
            chosen = regions[pictures, _favourites(merit + 2 * guess, pointed)]
    # The ridge shrinks every score. This brings the chosen regions back to +1 on average.
    scale = 2 / max(float((chosen @ weights).mean()), 1e-6)
    return RegionModel(scale * weights, scale * merit.max(axis=1) - 1)


def first_guess(
    pool: np.ndarray, seeds: np.ndarray, own_rows: np.ndarray, whole_scores: np.ndarray
) -> np.ndarray:
    """For each region of the seeds: how much better it is matched in the best pictures than in any others."""
    regions, best = region_vectors(seeds), smallest(-whole_scores, LOOK_ALIKES, np.isfinite(whole_scores))

    def matched(rows: np.ndarray) -> np.ndarray:
        theirs = region_vectors(pool[rows])
        likeness = regions.reshape(-1, regions.shape[2]) @ theirs.reshape(-1, regions.shape[2]).T
        closest = likeness.reshape(*regions.shape[:2], len(rows), regions.shape[1]).max(axis=3)
        others = (rows != own_rows[:, None])[:, None]
        return (closest * others).sum(axis=2) / np.maximum(others.sum(axis=2), 1)

    return (matched(best) - matched(sample_rows(len(pool), BACKGROUND))).astype(np.float32)


def _favourites(merit: np.ndarray, pointed: np.ndarray) -> np.ndarray:
    """Merit counts from 0 for a picture's average region to 1 for its best, so a point is a bounded nudge."""
    lead = merit - merit.mean(axis=1, keepdims=True)
    return (lead / np.maximum(lead.max(axis=1, keepdims=True), 1e-6) + pointed).argmax(axis=1)


def pointed_regions(records: np.ndarray, points: list[Point | None]) -> np.ndarray:
    """Pictures x regions: 1 for the region under the point."""
    found, side = np.zeros(records["regions"].shape[:2], np.float32), records["map"].shape[1]
    for picture, point in enumerate(points):
        if point is not None:
            column, row = (min(int(side * fraction), side - 1) for fraction in point)
            found[picture, records["map"][picture, row, column]] = 1
    return found


def region_vectors(records: np.ndarray) -> np.ndarray:
    """Pictures x regions x values, at unit length."""
    return records["regions"] / np.float32(UNIT)
