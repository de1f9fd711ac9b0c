"""A spot check: answers on a random sample give a bound on recall that does not rest on the model.

The unanswered pictures form two groups, the predicted ones and the rest. Each is sampled without
replacement, which bounds its number of relevant pictures by the hypergeometric distribution. Each bound may
fail in half of the cases that the confidence allows.
"""

import math
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.stats import hypergeom

from repro.library.log import Draw, Judgment
from repro.library.progress import ENOUGH

CONFIDENCE = 0.95
MOST_PICTURES = 2400
MOST_PREDICTED = 96


class Plan(NamedTuple):
    """How many pictures of each group to look at, and the bound if the model is right about them all."""

    predicted: int
    rest: int
    best_bound: float

    @property
    def cost(self) -> int:
        return self.predicted + self.rest


class Outcome(NamedTuple):
    """The least recall at 95% confidence; an estimate of the missed pictures; and both in words."""

    bound: float
    missed: float
    text: str


def plan(confirmed: int, predicted: int, rest: int) -> Plan:
    """The smallest sample that can show a recall of 90%, or else the largest that is offered."""
    sampled = min(predicted, MOST_PREDICTED)
    found = confirmed + predicted - most_in_group(predicted, sampled, 0)

    def bound(count: int) -> float:
        return found / max(found + most_in_group(rest, count, 0), 1)

    count = bisect_left(range(min(rest, MOST_PICTURES - sampled)), ENOUGH, key=bound)
    return Plan(sampled, count, bound(count))


def draw(
    size: Plan, predicted: Sequence[str], rest: Sequence[str], digest: str, random: np.random.Generator
) -> Draw:
    """The sample, in an order that does not give away a picture's group."""
    sample = [
        group[i]
        for group, count in ((predicted, size.predicted), (rest, size.rest))
        for i in random.choice(len(group), count, replace=False)
    ]
    return Draw([sample[i] for i in random.permutation(len(sample))], list(predicted), digest)


def outcome(
    drawn: Draw,
    earlier: Collection[str],
    answers: Mapping[str, Judgment],
    pictures: Collection[str],
    exported: Collection[str],
) -> Outcome:
    """The bound for an export of the pictures `exported`. `earlier` had their answers before the draw.

    Later answers and another cut-off change the export, so a picture that has dropped out of it without an
    answer counts as missed, and one that has come in without an answer counts for nothing.
    """
    predicted, sample = set(drawn.predicted), set(drawn.sample)
    rest = set(pictures) - predicted - set(earlier)
    relevant = {id_ for id_, answer in answers.items() if answer == "relevant"} & set(pictures)
    hits, errors = len(sample & rest & relevant), len(sample & predicted - relevant)

    in_predicted = len(predicted) - most_in_group(len(predicted), len(sample & predicted), errors)
    in_predicted = max(in_predicted, len(predicted & relevant))
    in_rest = max(most_in_group(len(rest), len(sample & rest), hits), len(rest & relevant))
    dropped = min(len(predicted - set(exported) - answers.keys()), in_predicted - len(predicted & relevant))
    known = len(relevant - predicted - rest) + in_predicted
    bound = (known - dropped + len(rest & relevant)) / max(known + in_rest, 1)
    text = (
        f"Spot check: with {CONFIDENCE:.0%} confidence, at least {math.floor(100 * bound + 1e-9)}% of the"
        " relevant pictures are confirmed or predicted, skipped ones aside."
        f" Below the cut-off, {len(sample & rest):,} of {len(rest):,} were drawn (relevant: {hits:,})."
    )
    if predicted:
        drawn_above = f"{len(sample & predicted):,} of {len(predicted):,}"
        text += f" Above it, {drawn_above} were drawn (not relevant: {errors:,})."
    return Outcome(bound, hits * len(rest) / max(len(sample & rest), 1) - len(rest & relevant), text)


def most_in_group(size: int, sampled: int, hits: int) -> int:
    """The greatest number of a kind in a group that a sample with so many of that kind does not rule out."""
    if not sampled:
        return size
    counts, risk = range(hits, size - sampled + hits + 1), (1 - CONFIDENCE) / 2
    return (
        hits
        - 1
        + bisect_left(counts, True, key=lambda count: hypergeom.cdf(hits, size, count, sampled) <= risk)
    )
