"""Asymmetric propagation: Eqs. 1 to 7 of Niu, Cheng and Lu."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from repro.feedback.evidence import Evidence
from repro.feedback.matrix import smallest
from repro.feedback.rankers.svm import svm
from repro.feedback.state import State


@dataclass(frozen=True)
class Propagation:
    """How far a label spreads.

    Eq. 7 has no unit, so its effect depends on the scale of the features. Our reconstruction multiplies it
    by `radius` x beta; a `radius` of None reads it literally.
    """

    radius: float | None
    c: float
    use_density: bool = True

    def alpha(self, state: State, row: int, relevant: bool) -> float:
        """Eq. 7: a label that the SVM got wrong spreads less far, as does one in a dense region."""
        kernel, wrong = state.pool.rbf, svm_was_wrong(state, row, relevant)
        unit = 1.0 if self.radius is None else self.radius * kernel.beta
        return unit * self.c ** int(wrong) / (kernel.density(row) if self.use_density else 1.0)

    def spread(self, state: State, certainty: np.ndarray, row: int, relevant: bool) -> np.ndarray:
        """Eqs. 2 and 3. The result may leave [0, 1], as it does in the paper."""
        weights = state.pool.rbf.column(row, self.alpha(state, row, relevant))
        return certainty + (relevant - certainty[row]) * weights

    def certainty(self, state: State) -> np.ndarray:
        """Eq. 1 at the last refit, then every label since spread in turn."""
        refit = state.at_last_refit
        # The certainties after each label of this batch, so that the next label costs a single step.
        steps: dict[Evidence, np.ndarray] = state.remember(
            self, (refit.evidence, state.prior), lambda: {Evidence(): expit(refit.fitted(svm))}
        )
        batch = state.evidence[len(refit.evidence) :]
        known = max(count for count in range(len(batch) + 1) if batch[:count] in steps)
        certainty = steps[batch[:known]]
        for position in range(known, len(batch)):
            item = batch.items[position]
            if isinstance(item, int):  # An example from outside has no certainty: it waits for the refit.
                certainty = self.spread(state, certainty, item, batch.relevant[position])
            steps[batch[: position + 1]] = certainty
        return certainty


def svm_was_wrong(state: State, row: int, relevant: bool) -> bool:
    """The exponent of Eq. 7."""
    return relevant != bool(state.at_last_refit.fitted(svm)[row] >= 0)


def asymmetric(
    state: State, count: int, radius: float | None = 0.25, c: float = 0.9, use_density: bool = True
) -> list[int]:
    """The row whose certainty is nearest to one half.

    The paper needs each pick's true label before the next. Asked for several rows at once, this becomes
    the *asymmetric grid* variant, which spreads each pick's likelier label instead.
    """
    propagation = Propagation(radius, c, use_density)
    certainty, available = propagation.certainty(state), state.available.copy()
    picks: list[int] = []
    for _ in range(count):
        if picks:
            certainty = propagation.spread(state, certainty, picks[-1], bool(certainty[picks[-1]] >= 0.5))
        picks += smallest(np.abs(certainty - 0.5), 1, available).tolist()
        available[picks] = False
    return picks
