"""A search's ranking, divided at the cut-off."""

from typing import NamedTuple

import numpy as np

from repro.feedback import Search


class Results(NamedTuple):
    """Rows of the gallery, best first, and one probability and score per row of it."""

    ranking: np.ndarray
    confirmed: np.ndarray
    predicted: np.ndarray  # without a label, and at or above the cut-off
    below: np.ndarray  # without a label, and below it
    probabilities: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, search: Search, cutoff: float) -> "Results":
        """The present state of a search."""
        ranking, probabilities, labels = search.ranking(), search.probabilities, list(search.labels.values())
        confirmed, rest = ranking[: sum(labels)], ranking[sum(labels) : len(ranking) - labels.count(False)]
        above = probabilities[rest] >= cutoff
        return cls(ranking, confirmed, rest[above], rest[~above], probabilities, search.scores)

    @property
    def wrong(self) -> float:
        """How many of the predicted pictures the model expects not to be relevant."""
        return float((1 - self.probabilities[self.predicted]).sum())

    @property
    def missed(self) -> float:
        """How many relevant pictures it expects below the cut-off."""
        return float(self.probabilities[self.below].sum())
