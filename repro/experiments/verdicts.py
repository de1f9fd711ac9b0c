"""The rule that turns paired differences into a verdict on a claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

RESAMPLES = 2000

RULE = """\
A claim is a set of comparisons, and says in which range each paired difference lies: above zero for
"better", within a stated margin for "level". A comparison is **supported** when its 95% interval lies
inside that range, and **refuted** when it lies wholly outside. A claim **holds** when enough of its
comparisons are supported: all of them, unless the paper gives a count. It **does not hold** when so many
are refuted that the rest cannot be enough. Otherwise it is **inconclusive**. Intervals are not widened
for the number of comparisons."""


class Estimate(NamedTuple):
    """A mean with its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


@dataclass(frozen=True)
class Comparison:
    """A paired difference, claimed to lie strictly between `above` and `below`."""

    label: str
    ours: Estimate
    paper: float | None = None  # the same difference in the paper's tables, where they give it
    above: float = 0.0
    below: float = inf

    @property
    def supported(self) -> bool:
        return self.above < self.ours.low and self.ours.high < self.below

    @property
    def refuted(self) -> bool:
        return self.ours.high < self.above or self.below < self.ours.low

    @property
    def outcome(self) -> str:
        return "supported" if self.supported else "refuted" if self.refuted else "open"


@dataclass(frozen=True)
class Claim:
    """What a paper says, as comparisons of which `needed` (None: all) must be supported."""

    key: str  # such as "H1": the same in every variation of the experiment
    text: str
    evidence: str  # where the paper shows it
    comparisons: Sequence[Comparison]
    needed: int | None = None
    unit: str = ""  # of the differences

    @property
    def required(self) -> int:
        return len(self.comparisons) if self.needed is None else self.needed

    @property
    def deciding(self) -> Comparison:
        """The weakest of the comparisons that the claim needs. Its outcome is the claim's."""

        def strength(comparison: Comparison) -> tuple[int, float]:
            room = min(comparison.ours.low - comparison.above, comparison.below - comparison.ours.high)
            return comparison.supported - comparison.refuted, room

        return sorted(self.comparisons, key=strength, reverse=True)[self.required - 1]

    @property
    def verdict(self) -> str:
        """See `RULE`."""
        return {"supported": "holds", "refuted": "does not hold", "open": "inconclusive"}[
            self.deciding.outcome
        ]


def bootstrap_mean(values: np.ndarray, resample_classes: bool = True) -> Estimate:
    """The mean of a classes x queries array, with a percentile bootstrap interval.

    Queries are resampled within their class. Classes are resampled too where they stand for others that
    might have been chosen, as on Corel; the ten digits are all that there are.
    """
    random = np.random.default_rng(0)
    n_classes, n_queries = values.shape
    classes = np.broadcast_to(np.arange(n_classes), (RESAMPLES, n_classes))
    if resample_classes:
        classes = random.integers(n_classes, size=classes.shape)
    queries = random.integers(n_queries, size=(RESAMPLES, n_classes, n_queries))
    low, high = np.quantile(values[classes[..., None], queries].mean(axis=(1, 2)), [0.025, 0.975])
    return Estimate(float(values.mean()), float(low), float(high))
