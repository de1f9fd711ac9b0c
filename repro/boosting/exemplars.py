"""Howe's unboosted rankers, reconstructed from a sentence each: his control, and two single queries."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import cosine_similarity, manhattan_distances

from repro.boosting.base import BinaryRanker, Matrix
from repro.boosting.vboost import unit_rows
from repro.errors import ReproError
from repro.precision import precision_at_hits

Similarity = Literal["cosine", "l1"]

MOST_PAIRS = 10**8  # About 3 GB while fitting.


class GreedyExemplars(BinaryRanker):
    """Ranks by the greatest similarity to a set of positive exemplars.

    The set grows by the positive that raises the training average precision most, until none raises it. An
    exemplar's match with itself is left out, or every positive would be worth adding.

    Args:
        metric: "cosine", or "l1" for minus the city-block distance.
        max_exemplars: A limit on the set; 1 gives the best single exemplar.

    Attributes:
        exemplars_: The chosen vectors, in the order of choice.
        exemplar_rows_: Their row numbers in the training matrix.
        offset_: The similarity at which `predict` cuts, for the fewest training errors. It does not rank.

    Examples:
        >>> GreedyExemplars().fit([[1, 0], [9, 1], [1, 9], [0, 1]], [0, 0, 1, 1]).predict([[0, 5]])
        array([1])
    """

    def __init__(self, metric: Similarity = "cosine", max_exemplars: int | None = None):
        self.metric = metric
        self.max_exemplars = max_exemplars

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.max_exemplars is not None and self.max_exemplars < 1:
            raise ReproError(f"max_exemplars must be None or at least 1, not {self.max_exemplars!r}.")
        rows, positive = self._training_rows(X, y)
        candidates = np.flatnonzero(positive)
        if len(candidates) * len(positive) > MOST_PAIRS:
            raise ReproError(
                f"The control compares each of {len(candidates):,} positives with each of {len(positive):,} "
                f"rows, and takes at most {MOST_PAIRS:,} such pairs."
            )
        matches = similarities(rows[candidates], rows, self.metric)
        matches[np.arange(len(candidates)), candidates] = -np.inf
        to_positives, to_negatives = matches[:, positive], matches[:, ~positive]

        chosen: list[int] = []
        scores = np.full(len(positive), -np.inf)
        reached = 0.0
        while len(chosen) < (self.max_exemplars or len(candidates)):
            with_each = (
                np.sort(np.maximum(to_positives, scores[positive])),
                np.sort(np.maximum(to_negatives, scores[~positive])),
            )
            precisions = np.array([each.mean() for each in map(precision_at_hits, *with_each, strict=True)])
            best = int(precisions.round(12).argmax())
            if precisions[best] <= reached + 1e-12:
                break
            chosen.append(best)
            reached, scores = precisions[best], np.maximum(scores, matches[best])

        self.exemplar_rows_ = candidates[chosen]
        self.exemplars_ = rows[self.exemplar_rows_]
        self.offset_ = _fewest_errors_cut(scores, positive)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The greatest similarity to an exemplar, less `offset_`."""
        rows = self._new_rows(X)
        return similarities(self.exemplars_, rows, self.metric).max(axis=0) - self.offset_


class MeanQuery(BinaryRanker):
    """Ranks by similarity to the mean of the positives (section 2); under "cosine", of their unit vectors."""

    def __init__(self, metric: Similarity = "cosine"):
        self.metric = metric

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, positive = self._training_rows(X, y)
        positives = rows[np.flatnonzero(positive)].astype(float)
        self.queries_ = (unit_rows(positives) if self.metric == "cosine" else positives).mean(axis=0)[None]
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """A column for each query."""
        return similarities(self.queries_, self._new_rows(X), self.metric).T


class GoodExemplars(MeanQuery):
    """The quarter of the positives that rank the training rows best, each as a query of its own."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, positive = self._training_rows(X, y)
        members = np.flatnonzero(positive)
        merits = [
            precision_at_hits(np.sort(np.delete(scores[positive], own)), np.sort(scores[~positive])).mean()
            for own, scores in enumerate(similarities(rows[members], rows, self.metric))
        ]
        self.queries_ = rows[members[np.argsort(merits, kind="stable")[-max(len(members) // 4, 1) :]]]
        return self


def similarities(queries: Matrix, rows: Matrix, metric: str) -> np.ndarray:
    """Shape (queries, rows). Rounded, so that what ties in exact arithmetic ties here, dense or sparse."""
    if metric not in ("cosine", "l1"):
        raise ReproError(f"metric must be 'cosine' or 'l1', not {metric!r}.")
    queries, rows = queries.astype(float), rows.astype(float)
    found = cosine_similarity(queries, rows) if metric == "cosine" else -manhattan_distances(queries, rows)
    return found.astype(np.float32).astype(float)


def _fewest_errors_cut(scores: np.ndarray, positive: np.ndarray) -> float:
    scored = np.isfinite(scores)
    values, places = np.unique(scores[scored], return_inverse=True)
    errors = np.cumsum(np.bincount(places, np.where(positive[scored], 1, -1)))
    best = int(errors.argmin())
    return float(values[best : best + 2].mean())
