"""Keeps weighted sums over the training rows up to date by touching at most half of the rows a round.

The stump search needs the weight in each bin, one sum for each class. A round of AdaBoost multiplies the
weights of a class by one of two factors. The commoner factor is noted as the class's `scale`, and only the
other rows are added to the sums again.
"""

import numpy as np

from repro.compiled import compiled

_SAME = 1e-13
# Rounding errors stay behind in a running sum, so it is rebuilt when old or far below its own peak.
_MOST_ROUNDS = 200
_MOST_SHRINKAGE = 32.0


class ClassWeights:
    """The weights of one class as last entered into its sums. True sums are `scale` x the stored ones."""

    def __init__(self, members: np.ndarray):
        self.members = np.flatnonzero(members)
        self.scale = 1.0
        self.total = 0.0
        self._entered = np.zeros(len(self.members))
        self._peak = 0.0
        self._age = _MOST_ROUNDS

    def changes(self, weights: np.ndarray) -> tuple[bool, np.ndarray, np.ndarray]:
        """Whether the sums must start afresh, the rows to add to them, and the weight to add for each."""
        self._age += 1
        if self._age < _MOST_ROUNDS:
            step = len(self.members) // 63 + 1  # Any scale gives the right sums, so a sample will do.
            self.scale = _commonest(weights[self.members[::step]] / self._entered[::step])
            self.total, rows, amounts = _enter(weights, self.members, self._entered, self.scale)
            stored_total = self.total / self.scale
            self._peak = max(self._peak, stored_total)
            if self._peak < _MOST_SHRINKAGE * stored_total:
                return False, rows, amounts
        self._entered = weights[self.members]
        self.scale, self._age = 1.0, 0
        self.total = self._peak = self._entered.sum()
        return True, self.members, self._entered


@compiled()
def _commonest(factors: np.ndarray) -> float:
    commonest, most = factors[0], 0
    for place in range(0, len(factors), 4):
        count = 0
        for other in factors:
            count += abs(other - factors[place]) <= _SAME * other
        if count > most:
            commonest, most = factors[place], count
    return commonest


@compiled()
def _enter(
    weights: np.ndarray, members: np.ndarray, entered: np.ndarray, scale: float
) -> tuple[float, np.ndarray, np.ndarray]:
    rows, amounts = np.empty(len(members), np.int64), np.empty(len(members))
    total, changed, inverse = 0.0, 0, 1 / scale
    for place, row in enumerate(members):  # Free of branches: which rows change is unpredictable.
        total += weights[row]
        wanted = weights[row] * inverse
        amount = wanted - entered[place]
        rows[changed], amounts[changed] = row, amount
        differs = abs(amount) > _SAME * wanted
        entered[place] = wanted if differs else entered[place]
        changed += differs
    return total, rows[:changed], amounts[:changed]
