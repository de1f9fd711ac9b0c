"""Asymmetric propagation: Eqs. 1 to 7 of Niu, Cheng and Lu, in the paper's symbols.

Each row has a certainty p of being relevant. The row nearest to one half is asked about, and its label moves
the certainties of the rows around it, which imitates refitting the SVM f.
"""

from dataclasses import dataclass
from math import inf
from typing import Annotated

import numpy as np
from annotated_types import Interval
from scipy.special import expit

from repro.feedback.evidence import Example, Item
from repro.feedback.matrix import smallest
from repro.feedback.rankers.svm import svm
from repro.feedback.state import State, sampler


@dataclass(frozen=True)
class Propagation:
    """The equations, for one state of a search.

    Eq. 7 has no unit, so its effect depends on the scale of the features. Our reconstruction multiplies it
    by `radius` x beta; a `radius` of None reads it literally. Eq. 6 is a remark, and computes nothing.
    """

    state: State
    radius: float | None
    c: float
    use_density: bool = True

    @property
    def f(self) -> np.ndarray:
        """The SVM's decision values at its last refit."""
        return self.state.at_last_refit.fitted(svm)

    def initial_certainty(self) -> np.ndarray:
        """Eq. 1: p = 1 / (1 + exp(-f))."""
        return expit(self.f)

    def propagate(self, p: np.ndarray, k: Item, y_k: bool) -> np.ndarray:
        """Eq. 2: p_u + (y_k - p_k) w_ku. The result may leave [0, 1], as it does in the paper."""
        if isinstance(k, Example):  # It has no certainty of its own, so it waits for the refit.
            return p
        w_k = self.state.pool.rbf.column(k, width=self.alpha(k, y_k))  # Eq. 3: exp(-|x_k - x_u|^2 / alpha)
        return p + (y_k - p[k]) * w_k

    def density(self, s: int) -> float:
        """Eqs. 4 and 5: sum_j K(x_s, x_j), over the greatest such sum."""
        K = self.state.pool.rbf
        return max(float(K.column(s).sum()), 1.0) / K.greatest_sum

    def alpha(self, s: int, label: bool) -> float:
        """Eq. 7: c^|label - predicted| / density. A label that the SVM got wrong spreads less far."""
        predicted = self.f[s] >= 0
        unit = 1.0 if self.radius is None else self.radius * self.state.pool.rbf.beta
        return unit * self.c ** int(label != predicted) / (self.density(s) if self.use_density else 1.0)

    def certainty(self) -> np.ndarray:
        """Eq. 1 at the last refit, then Eq. 2 for each label since."""
        settings = (Propagation, self.radius, self.c, self.use_density)
        return self.state.through_batch(settings, self.initial_certainty, self.propagate)


@sampler(ranker=svm, one_by_one=True)
def asymmetric(
    state: State,
    count: int,
    radius: Annotated[float | None, Interval(gt=0, lt=inf)] = 0.25,
    c: Annotated[float, Interval(gt=0, lt=inf)] = 0.9,
    use_density: Annotated[bool, "Eq. 5"] = True,
) -> list[int]:
    """The row whose certainty is nearest to one half.

    The paper needs each pick's true label before the next. Asked for several rows at once, this becomes
    the *asymmetric grid* variant, which propagates each pick's likelier label instead.
    """
    propagation = Propagation(state, radius, c, use_density)
    p, available = propagation.certainty(), state.available.copy()
    picks: list[int] = []
    for _ in range(count):
        if picks:
            p = propagation.propagate(p, picks[-1], bool(p[picks[-1]] >= 0.5))
        picks += smallest(np.abs(p - 0.5), 1, available).tolist()
        available[picks] = False
    return picks
