"""How likely each answer is to be a slip, judged by what the other labels predict for it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from repro.feedback.cholesky import LabelFactor

ERROR_RATE = 0.1  # assumed, not fitted


class Doubt(NamedTuple):
    """For each of the labels that a `LabelFactor` checks."""

    support: np.ndarray  # the log odds, by the other labels, that it is right
    corrections: np.ndarray  # what to add to it, to move it towards their prediction


def doubt(factor: LabelFactor, votes: np.ndarray, slope: float, discount_from: float) -> Doubt:
    """Judge each label by its leave-one-out prediction. `votes` is 1, or infinite for a label beyond doubt.

    A picture far from all labels is not contradicted by them: it may be a new look of the thing. So a
    "yes" gets a correction only where the others say at least as much about it as about a typical "no". A
    second pass uses the corrected labels, so that one slip does not cast doubt on its neighbours.
    """
    signs, corrections = factor.evidence[: len(votes)].signs, np.zeros(len(votes))
    for _ in range(2):
        predicted, deviations = factor.leave_one_out(len(votes), corrections)
        support = slope * signs * predicted / deviations
        excess = (chance_wrong(support, votes) - discount_from) / (1 - discount_from)
        if not (excess > 0).any():
            return Doubt(support, 0 * corrections)
        typical = np.median(deviations[signs < 0]) if (signs < 0).any() else 0
        corrections = excess.clip(0) * ((signs < 0) | (deviations <= typical)) * (predicted - signs)
    return Doubt(support, corrections)


def chance_wrong(support: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Bayes' rule for a user who errs at `ERROR_RATE`, and gave a label `votes` times."""
    return expit(votes * logit(ERROR_RATE) - support)
