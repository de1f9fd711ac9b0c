"""How much of what there is to find an export would hold, and whether to go on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from repro.library.results import Results

ENOUGH = 0.9
LEAST_ASKED = 48
DRY_RUN = 96

MISSED_WEIGHTS = (4.15, 0.69, -0.32, 0.33, -0.23, 4.04)
"""For `RangeTerms.values`. `clutter.ipynb` fits them on VOC 2007 trainval, and on harder variants of it."""

CONFIDENCE = 0.96
MOST_OVERESTIMATE = 30  # The model's count of missed pictures is taken to be at most so many times too high.
_MOST_FOUND, _MOST_ASKED = 500, 240  # The fit has seen little beyond these.


class Progress(NamedTuple):
    """Whether to stop, what to tell the user, and the likely range of the share that has been found."""

    stop: bool
    text: str
    recall: tuple[float, float]


class RangeTerms(NamedTuple):
    """A search, as the range's low end sees it: log(1 + missed / `scale`) is below `values` @ weights."""

    found: float  # how many of the exported pictures the model expects to be relevant
    scale: float  # With very many finds, the search counts as so many copies of a smaller one.
    values: np.ndarray

    @classmethod
    def of(cls, results: Results, asked: Sequence[bool]) -> RangeTerms:
        """`asked` holds the answers on the suggested pictures, in order.

        The model's own count of the missed pictures is blind to whatever the model is blind to. So the
        terms also say how many were found, and how many the later half of the answers still brought.
        """
        exported = len(results.confirmed) + len(results.predicted)
        found = exported - results.wrong
        scale = max(1, found / _MOST_FOUND)
        counts = (
            results.missed / scale,
            found / scale,
            sum(asked[len(asked) // 2 :]),
            min(len(asked), _MOST_ASKED),
        )
        return cls(found, scale, np.array([1, *np.log1p(counts), results.wrong / max(exported, 1)]))


def recall_range(results: Results, asked: Sequence[bool], least_missed: float = 0) -> tuple[float, float]:
    """The range of the share of all relevant pictures that are confirmed or predicted."""
    terms = RangeTerms.of(results, asked)
    most, later = terms.scale * math.expm1(terms.values @ MISSED_WEIGHTS), asked[len(asked) // 2 :]
    # The pictures below the cut-off are no likelier than the suggested ones. That tells where few are left.
    if not all(later):
        most = min(most, len(results.below) * betaincinv(sum(later) + 1, len(later) - sum(later), CONFIDENCE))
    most = min(max(most, results.missed, least_missed), len(results.below))
    fewest = min(math.floor(results.missed / MOST_OVERESTIMATE), most)
    return _share(terms.found, most), _share(len(results.confirmed) + len(results.predicted), fewest)


def progress_of(results: Results, asked: Sequence[bool], least_missed: float = 0) -> Progress:
    """Stop when even the low end is high and few predictions are doubtful, or when suggestions run dry."""
    recall = recall_range(results, asked, least_missed)
    found = f"probably {in_percent(recall)} of the relevant pictures are confirmed or predicted"
    precise = results.wrong < (len(results.confirmed) + len(results.predicted)) / 20
    if precise and len(asked) >= LEAST_ASKED and recall[0] >= ENOUGH:
        return Progress(True, f"You can stop: {found}.", recall)
    if precise and len(asked) >= DRY_RUN and not np.any(asked[-DRY_RUN:]):
        text = f"None of the last {DRY_RUN} was relevant, so more grids are unlikely to help."
        text += f" Export, or add another example. So far, {found}."
        return Progress(True, text, recall)
    return Progress(False, f"Keep going: {found}.", recall)


def in_percent(shares: tuple[float, float]) -> str:
    """A range, rounded outwards."""
    low, high = math.floor(100 * shares[0] + 1e-9), math.ceil(100 * shares[1] - 1e-9)
    return f"{low}%" if low == high else f"{low}% to {high}%"


def _share(found: float, missed: float) -> float:
    return found / (found + missed) if missed else 1.0
