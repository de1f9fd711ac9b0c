"""Howe's unboosted control (section 3.2), reconstructed from the paper's one sentence on it."""

from typing import Literal, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from repro.boosting.base import BinaryRanker, Matrix, to_dense
from repro.boosting.vboost import inverse_lengths
from repro.errors import ReproError

MOST_PAIRS = 10**8  # About 3 GB while fitting.


class GreedyExemplars(BinaryRanker):
    """Ranks by the greatest similarity to a set of positive exemplars.

    The set grows by the positive that raises the training average precision most, until none raises it. An
    exemplar's match with itself is left out, or every positive would be worth adding.

    Parameters
    ----------
    metric
        "cosine", or "l1" for minus the city-block distance.
    max_exemplars
        A limit on the set; 1 gives the best single exemplar.

    Attributes
    ----------
    exemplars_, exemplar_rows_
        The chosen vectors in the order of choice, and their row numbers in the training matrix.
    offset_
        The similarity at which `predict` cuts, for the fewest training errors. It plays no part in ranking.
    """

    def __init__(self, metric: Literal["cosine", "l1"] = "cosine", max_exemplars: int | None = None):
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
            precisions = _average_precisions(
                np.sort(np.maximum(to_positives, scores[positive])),
                np.sort(np.maximum(to_negatives, scores[~positive])),
            )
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


def similarities(queries: Matrix, rows: Matrix, metric: str) -> np.ndarray:
    """Shape (queries, rows). Rounded, so that what ties in exact arithmetic ties here, dense or sparse."""
    if metric not in ("cosine", "l1"):
        raise ReproError(f"metric must be 'cosine' or 'l1', not {metric!r}.")
    found = np.empty((queries.shape[0], rows.shape[0]))
    for batch in gen_batches(len(found), 64):
        dense = to_dense(queries[batch]).astype(float)
        if metric == "cosine":
            found[batch] = (rows @ (dense.T * inverse_lengths(dense))).T * inverse_lengths(rows)
        elif sparse.issparse(rows):
            found[batch] = -_sparse_l1(np.ascontiguousarray(dense.T), rows.indptr, rows.indices, rows.data).T
        else:
            found[batch] = -cdist(dense, rows, "cityblock")
    return found.astype(np.float32).astype(float)


@njit(cache=True, nogil=True)
def _sparse_l1(
    queries: np.ndarray, starts: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """From sparse rows to the columns of `queries`: each one's length, mended at the row's entries."""
    distances = np.zeros((len(starts) - 1, queries.shape[1]))
    for row in range(len(distances)):
        for entry in range(starts[row], starts[row + 1]):
            value, others = values[entry], queries[columns[entry]]
            for query in range(len(others)):
                distances[row, query] += abs(others[query] - value) - abs(others[query])
    return distances + np.abs(queries).sum(axis=0)


@njit(cache=True, nogil=True)
def _average_precisions(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Step-wise, with ties grouped, for many rankings at once: a row of sorted scores for each class."""
    areas = np.zeros(len(positives))
    for ranking in range(len(positives)):
        for score in positives[ranking]:
            hits = positives.shape[1] - np.searchsorted(positives[ranking], score)
            misses = negatives.shape[1] - np.searchsorted(negatives[ranking], score)
            areas[ranking] += hits / (hits + misses)
    return areas / positives.shape[1]


def _fewest_errors_cut(scores: np.ndarray, positive: np.ndarray) -> float:
    scored = np.isfinite(scores)
    values, places = np.unique(scores[scored], return_inverse=True)
    errors = np.cumsum(np.bincount(places, np.where(positive[scored], 1, -1)))
    best = int(errors.argmin())
    return float(values[best : best + 2].mean())
