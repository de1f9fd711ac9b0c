"""How good a ranking is. Tied scores never gain from the order of the rows."""

from collections.abc import Sequence

import numpy as np


def average_precision(relevant: np.ndarray, scores: np.ndarray) -> float:
    """The step-wise area under the recall-precision curve, with ties grouped; NaN if nothing is relevant.

    A constant score gets the share of relevant items, where a trapezoid would give it one half.
    """
    hits = np.sort(scores[relevant])
    if not len(hits):
        return np.nan
    hits_so_far = len(hits) - np.searchsorted(hits, hits)
    shown_so_far = len(scores) - np.searchsorted(np.sort(scores), hits)
    return float(np.mean(hits_so_far / shown_so_far))


def precision_at(relevant: np.ndarray, scores: np.ndarray, scopes: Sequence[int]) -> np.ndarray:
    """The share of relevant items among the top N for each N of `scopes`, averaged over orders of ties."""
    if not len(scores):
        return np.full(len(scopes), np.nan)
    shown = np.minimum(scopes, len(scores))
    cuts = np.sort(scores)[-shown]
    top = scores >= cuts.min()
    relevant, above, tied = relevant[top], scores[top] > cuts[:, None], scores[top] == cuts[:, None]
    from_ties = (shown - above.sum(axis=1)) * (tied & relevant).sum(axis=1) / tied.sum(axis=1)
    return ((above & relevant).sum(axis=1) + from_ties) / shown
