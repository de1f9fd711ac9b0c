"""One replication of Howe's two-fold cross-validation (section 3): the work that is stored per cell."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from repro.boosting.adaboost import AdaBoost
from repro.boosting.base import Matrix
from repro.boosting.exemplars import GreedyExemplars, similarities
from repro.boosting.fboost import FBoost
from repro.boosting.vboost import VBoost, inverse_lengths
from repro.experiments.metrics import average_precision

RECALLS = np.arange(1, 51) / 50
STAGES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)

Half = tuple[Matrix, np.ndarray]
Outcome = dict[str, Any]


def folds(X: Matrix, positives: Sequence[int], seed: int, replication: int) -> Iterator[tuple[Half, Half]]:
    """(training, test) both ways round, each half with half of the positives, whatever the features."""
    y = np.isin(np.arange(X.shape[0]), positives)
    state = int(np.random.SeedSequence([seed, replication, positives[0]]).generate_state(1)[0])
    first, second = (
        (X[rows], y[rows]) for _, rows in StratifiedKFold(2, shuffle=True, random_state=state).split(y, y)
    )
    yield first, second
    yield second, first


def replicate(
    X: Matrix, positives: Sequence[int], seed: int, replication: int, method: str, options: dict[str, Any]
) -> dict[str, np.ndarray]:
    """Each measure of `method`, stacked over the two folds. Areas and precisions are in %."""
    outcomes = [METHODS[method](*halves, **options) for halves in folds(X, positives, seed, replication)]
    return {name: 100 * np.array([outcome[name] for outcome in outcomes]) for name in outcomes[0]}


def stages(rounds: int) -> list[int]:
    """The rounds after which a boosted ranking is measured."""
    return [*(stage for stage in STAGES if stage < rounds), rounds]


def _boosted(learner: type[AdaBoost], train: Half, test: Half, rounds: int, first_weights: Any) -> Outcome:
    model = learner(rounds, first_weights).fit(*train)
    staged = model.staged_decision_function(test[0])
    scores, areas, wanted = np.zeros(len(test[1])), [], stages(rounds)
    for stage in range(1, rounds + 1):
        scores = next(staged, scores)  # A fit that ended early keeps its last scores.
        if stage in wanted:
            areas.append(average_precision(test[1], scores))
    return {**_measure(test[1], scores), "staged": areas}


def _control(train: Half, test: Half, metric: Any) -> Outcome:
    return _measure(test[1], GreedyExemplars(metric).fit(*train).decision_function(test[0]))


def _svm(train: Half, test: Half) -> Outcome:
    return _measure(test[1], SVC(C=10).fit(*train).decision_function(test[0]))


def _single_queries(train: Half, test: Half, metric: str) -> Outcome:
    """Section 2's remark: the mean of the positives as a query, and their best quarter one at a time."""
    X, y = train
    members = np.flatnonzero(y)
    positives = X[members]
    on_training = [
        average_precision(np.delete(y, row), np.delete(scores, row))
        for row, scores in zip(members, similarities(positives, X, metric), strict=True)
    ]
    good = positives[np.argsort(on_training, kind="stable")[-max(len(members) // 4, 1) :]]
    shares = (inverse_lengths(positives) if metric == "cosine" else np.ones(len(members))) / len(members)
    return {
        name: np.mean(
            [average_precision(test[1], scores) for scores in similarities(queries, test[0], metric)]
        )
        for name, queries in (("mean", (shares @ positives)[None]), ("good", good))
    }


def _measure(relevant: np.ndarray, scores: np.ndarray) -> Outcome:
    return {"area": average_precision(relevant, scores), "curve": precision_at_recalls(relevant, scores)}


def precision_at_recalls(relevant: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The precision where the ranking first reaches each of `RECALLS`, with ties grouped."""
    precision, recall, _ = precision_recall_curve(relevant, scores)
    return precision[::-1][np.searchsorted(recall[::-1], RECALLS - 1e-9)]


METHODS: dict[str, Callable[..., Outcome]] = {
    "control": _control,
    "vboost": partial(_boosted, VBoost),
    "fboost": partial(_boosted, FBoost),
    "svm": _svm,
    "queries": _single_queries,
}
