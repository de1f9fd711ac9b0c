"""How much of what there is to find an export would hold, and whether to go on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from repro.library.results import Results

ENOUGH = 0.9
LEAST_ASKED = 48
DRY_RUN = 96

# A rule of thumb, set by eye on VOC 2007 trainval. `clutter.ipynb` measures how often its range holds.
UNSEEN_SHARE, UNSEEN_COUNT, MOST_OVERESTIMATE = 0.02, 1.5, 30


class Progress(NamedTuple):
    """Whether to stop, what to tell the user, and the likely range of the share that has been found."""

    stop: bool
    text: str
    recall: tuple[float, float]


def recall_range(results: Results, asked: Sequence[bool], least_missed: float = 0) -> tuple[float, float]:
    """The range of the share of all relevant pictures that are confirmed or predicted.

    `asked` holds the answers on the suggested pictures, in order. The model's own estimate of the missed
    ones is blind to whatever the model is blind to. So the low end also expects as many again as the later
    half of the answers brought, which is what a long tail gives at each doubling, and a few besides.
    """
    exported = len(results.confirmed) + len(results.predicted)
    surely = max(len(results.confirmed), exported - 2 * results.wrong)
    unseen = sum(asked[len(asked) // 2 :]) + UNSEEN_SHARE * (exported - results.wrong) + UNSEEN_COUNT
    most = min(max(results.missed + unseen, least_missed), len(results.below))
    fewest = min(math.floor(results.missed / MOST_OVERESTIMATE), most)
    return _share(surely, most), _share(exported, fewest)


def progress_of(results: Results, asked: Sequence[bool], least_missed: float = 0) -> Progress:
    """Stop when even the low end is high and few predictions are doubtful, or when suggestions run dry."""
    recall = recall_range(results, asked, least_missed)
    found = f"probably {in_percent(recall)} of the relevant pictures are confirmed or predicted"
    precise = results.wrong < (len(results.confirmed) + len(results.predicted)) / 20
    if precise and len(asked) >= LEAST_ASKED and recall[0] >= ENOUGH:
        return Progress(True, f"You can stop: {found}.", recall)
    if precise and len(asked) >= DRY_RUN and not np.any(asked[-DRY_RUN:]):
        text = f"None of the last {DRY_RUN} was relevant, so only another example is likely to find more."
        text += f" So far, {found}."
        return Progress(True, text, recall)
    return Progress(False, f"Keep going: {found}.", recall)


def in_percent(shares: tuple[float, float]) -> str:
    """A range, rounded outwards."""
    low, high = math.floor(100 * shares[0] + 1e-9), math.ceil(100 * shares[1] - 1e-9)
    return f"{low}%" if low == high else f"{low}% to {high}%"


def _share(found: float, missed: float) -> float:
    return found / (found + missed) if missed else 1.0
