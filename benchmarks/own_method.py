"""`simulate` with a user's own sampler, beside the loop that the user would otherwise write with modAL."""

import os
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from benchmarks.feedback import clustered
from benchmarks.harness import Row, Timing, case, measure
from repro import Method, simulate

QUERIES, ROUNDS, K = 200, 4, 10


def least_sure(state: Any, count: int) -> np.ndarray:
    rows = np.flatnonzero(state.available)
    return rows[np.argpartition(np.abs(state.scores[rows]), count)[:count]]


def by_hand(X: np.ndarray, labels: np.ndarray) -> None:
    from modAL.models import ActiveLearner
    from modAL.uncertainty import margin_sampling

    for query in range(QUERIES):
        relevant, learner = labels == labels[query], ActiveLearner(LogisticRegression(), margin_sampling)
        rows = [*np.argpartition(X @ -X[query], K)[: K - 1], relevant.argmin()]
        for round_ in range(ROUNDS + 1):
            learner.estimator.fit(X[rows], relevant[rows])
            average_precision_score(relevant, learner.estimator.decision_function(X))
            if round_ < ROUNDS:
                rows += [row for row in learner.query(X, n_instances=len(rows) + K)[0] if row not in rows][:K]


@case
def own_sampler() -> Iterator[Row]:
    for n_rows in (10_000, 100_000):
        X, labels = clustered(n_rows)[0], np.arange(n_rows) % 100
        methods = {"mine": Method(least_sure, LogisticRegression())}
        with TemporaryDirectory() as empty, patch.dict(os.environ, REPRO_CACHE=empty):
            timings = []
            for _ in range(2):
                start = time.perf_counter()
                simulate(X, labels, methods, rounds=ROUNDS, queries_per_class=QUERIES // 100, metrics="AP")
                timings.append(Timing(time.perf_counter() - start))
        peer = measure(lambda X=X, labels=labels: by_hand(X, labels), 1, warm_up=False)
        work = f"`simulate`, {QUERIES} searches by a user's sampler, {n_rows:,} x 384"
        yield Row(
            work, timings[0], "a loop over modAL", peer, note=f"{timings[1].seconds:.2f} s from the cache"
        )
