"""A search's ranking, divided at the cut-off."""

from typing import NamedTuple

import numpy as np


class Results(NamedTuple):
    """Rows of the gallery, best first, and one probability and score per row of it."""

    ranking: np.ndarray
    confirmed: np.ndarray
    predicted: np.ndarray  # without a label, and at or above the cut-off
    below: np.ndarray  # without a label, and below it
    probabilities: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, scores: np.ndarray, probabilities: np.ndarray, cutoff: float) -> Results:
        """From each row's label (1, -1, or 0 for none), score and probability."""
        ranking = np.lexsort((-scores, -labels))
        rest = ranking[labels[ranking] == 0]
        above = probabilities[rest] >= cutoff
        return cls(ranking, ranking[labels[ranking] > 0], rest[above], rest[~above], probabilities, scores)

    def among(self, available: np.ndarray) -> Results:
        """With only these of the unlabelled rows."""
        return self._replace(
            predicted=self.predicted[available[self.predicted]], below=self.below[available[self.below]]
        )

    @property
    def wrong(self) -> float:
        """How many of the predicted pictures the model expects not to be relevant."""
        return float((1 - self.probabilities[self.predicted]).sum())

    @property
    def missed(self) -> float:
        """How many relevant pictures it expects below the cut-off."""
        return float(self.probabilities[self.below].sum())
