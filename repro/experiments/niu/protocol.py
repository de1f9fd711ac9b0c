"""The protocol of Niu, Cheng and Lu (Section IV-B) for a set of queries: the cells that are stored."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from repro.experiments.metrics import precision_at
from repro.experiments.simulation import User, first_rows
from repro.feedback.matrix import dense, smallest
from repro.feedback.pool import Pool
from repro.feedback.search import Search

SCOPES = tuple(range(10, 101, 10))
WIDTH_FACTORS = tuple(2.0**power for power in range(-4, 4))
# These use each label before the next pick. The others pick a whole batch from one model.
ONE_BY_ONE = ("asymmetric", "asymmetric_literal", "quire")


class Trial(NamedTuple):
    """One method at one batch size k."""

    sampler: str
    k: int
    options: dict[str, Any]
    refit_every_label: bool = False


def precisions(
    queries: Sequence[int],
    trials: Sequence[Trial],
    rounds: int,
    beta: float,
    start_with_negative: bool,
    seed: int,
    matrix: Any,
    labels: np.ndarray,
) -> np.ndarray:
    """Precision, shaped (trial, query, round from 0, with and without the labelled rows, scope)."""
    pool = Pool(matrix, beta)
    result = np.empty((len(trials), len(queries), rounds + 1, 2, len(SCOPES)))
    for q, query in enumerate(queries):
        relevant = labels == labels[query]
        user = User(relevant, query)
        for t, (sampler, k, options, refit_every_label) in enumerate(trials):
            batch_size = 1 if refit_every_label else k
            search = Search(pool, sampler, "svm", "teach", batch_size, seed + query, options)
            first = first_rows(search, query, k)
            if start_with_negative and relevant[first].all():
                first[-1:] = smallest(pool.rbf.squared_distances(query), 1, ~relevant).tolist()
            user.answer(search, first)
            for round_ in range(rounds + 1):
                if round_:
                    user.play_round(search, k, refit_every_label or sampler in ONE_BY_ONE)
                scores, unlabelled = search.scores, search.state.available
                result[t, q, round_, 0] = precision_at(relevant, scores, SCOPES)
                result[t, q, round_, 1] = precision_at(relevant[unlabelled], scores[unlabelled], SCOPES)
    return result


def cross_validated_width(rows: np.ndarray, seed: int, matrix: Any, labels: np.ndarray) -> float:
    """The beta at which an SVM best tells apart the classes of `rows`, by five-fold accuracy.

    The candidates are powers of two times the mean squared distance. Accuracy is often flat over most of
    them, so of those within a standard error of the best, the one nearest to that distance wins.
    """
    from scipy.stats import sem
    from sklearn.metrics.pairwise import euclidean_distances
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.svm import SVC

    from repro.feedback.rankers.svm import PENALTY

    unit = Pool(matrix).rbf.beta
    if len(np.unique(labels[rows])) < 2 or len(rows) < 10:
        return unit
    distances = euclidean_distances(dense(matrix[rows]).astype(float), squared=True)
    model, folds = SVC(C=PENALTY, kernel="precomputed"), KFold(5, shuffle=True, random_state=seed)

    kernels = (np.exp(-distances / (factor * unit)) for factor in WIDTH_FACTORS)
    accuracies = np.array([cross_val_score(model, kernel, labels[rows], cv=folds) for kernel in kernels])
    means = accuracies.mean(axis=1)
    good = means >= means.max() - sem(accuracies[means.argmax()])
    return min(compress(WIDTH_FACTORS, good), key=lambda factor: abs(np.log2(factor))) * unit
