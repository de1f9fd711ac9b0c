"""What a round of each learner costs, with FBoost also written as plainly as the paper describes it."""

import time
from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy import sparse

from repro.boosting.adaboost import TIE, Rule, WeakLearner
from repro.boosting.base import Matrix, to_dense
from repro.boosting.fboost import FBoost
from repro.boosting.vboost import VBoost
from repro.experiments.howe.protocol import folds

LEARNERS = ("vboost", "fboost", "plain fboost")
_PLAIN_ROUNDS = 3  # Its rounds all cost the same.


class PlainFBoost(FBoost):
    """Sorts every feature and scores every threshold in every round. Compiled, and zeros are skipped."""

    def _weak_learner(self, rows: Matrix, positive: np.ndarray) -> WeakLearner:
        return _PlainSearch(rows, positive)


class _PlainSearch:
    def __init__(self, rows: Matrix, positive: np.ndarray):
        self._columns = sparse.csc_array(rows, dtype=float)
        self._signs = np.where(positive, 1.0, -1.0)

    def best_rule(self, weights: np.ndarray) -> tuple[Rule, np.ndarray]:
        matrix = self._columns
        column, threshold, sign = _best_stump(
            matrix.indptr, matrix.indices, matrix.data, weights * self._signs
        )
        return Rule(column, threshold, sign), to_dense(matrix[:, [column]]).ravel() > threshold


@njit(cache=True, nogil=True)
def _best_stump(
    starts: np.ndarray, rows: np.ndarray, entries: np.ndarray, signed_weights: np.ndarray
) -> tuple[int, float, int]:
    total = signed_weights.sum()
    best_column, best_threshold, best_lead = 0, -np.inf, -total / 2
    values, weights = np.empty(len(signed_weights)), np.empty(len(signed_weights))
    for column in range(len(starts) - 1):
        count, rest = 0, total
        for entry in range(starts[column], starts[column + 1]):
            values[count], weights[count] = entries[entry], signed_weights[rows[entry]]
            count, rest = count + 1, rest - weights[count]
        if count < len(values):  # All the zeros, as one row.
            values[count], weights[count] = 0, rest
            count += 1
        order, lead = np.argsort(values[:count]), -total / 2
        for place in range(count - 1):
            lead += weights[order[place]]
            low, high = values[order[place]], values[order[place + 1]]
            if low < high and abs(lead) > abs(best_lead) + TIE:
                best_column, best_threshold, best_lead = column, (low + high) / 2, lead
    return best_column, best_threshold, -1 if best_lead > 0 else 1


def time_rounds(X: Matrix, positives: Sequence[int], seed: int, replication: int, rounds: int) -> np.ndarray:
    """Processor seconds a round, preparation included, for each of `LEARNERS` on one training half."""
    (rows, y), _ = next(folds(X, positives, seed, replication))
    few = [y.argmin(), y.argmax()]
    seconds = []
    for model in (VBoost(rounds), FBoost(rounds), PlainFBoost(_PLAIN_ROUNDS)):
        model.fit(rows[few], y[few])  # Compiles.
        start = time.thread_time()
        model.fit(rows, y)
        seconds.append((time.thread_time() - start) / max(len(model.signs_), 1))
    return np.array(seconds)
