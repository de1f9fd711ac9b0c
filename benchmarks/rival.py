"""scikit-activeml's best strategy beside `exact`, on the leaderboard's data and queries."""

import os
import time
import warnings
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.harness import Row, Timing, case
from repro import Method, compare, datasets, features, simulate
from repro.feedback import State
from repro.parallel import workers

BOARDS = [("usps", "pixels", 2), *(("corel10k", name, 4) for name in ("color_texture", "classic", "dinov2"))]


def fitted(model: Any, state: State) -> Any:
    """The peer gets our preparation of the features."""
    return model.fit(state.pool.normalized[state.evidence.rows], np.array(state.evidence.relevant, float))


def peer_ranker(model: Any, state: State) -> np.ndarray:
    return fitted(model, state).predict_proba(state.pool.normalized)[:, 1] - 0.5


def peer_sampler(strategy: Any, model: Any, state: State, count: int) -> Any:
    known = np.full(len(state.X), np.nan)
    known[state.evidence.rows] = state.evidence.relevant
    return strategy.query(state.pool.normalized, known, fitted(model, state), fit_clf=False, batch_size=count)


def peers() -> dict[str, Method]:
    from skactiveml.classifier import ParzenWindowClassifier, SklearnClassifier
    from skactiveml.pool import Falcun, ProbabilisticAL, UncertaintySampling
    from sklearn.linear_model import LogisticRegression

    logistic = SklearnClassifier(LogisticRegression(C=30), classes=[0, 1], random_state=0)
    parzen = ParzenWindowClassifier(
        classes=[0, 1], metric_dict={"gamma": 5.0}, class_prior=[1e-2, 1e-4], random_state=0
    )
    margin = UncertaintySampling("margin_sampling", random_state=0)
    pairs = {
        "logistic margin": (margin, logistic),
        "logistic Falcun": (Falcun(random_state=0), logistic),
        "Parzen margin": (margin, parzen),
        "Parzen ProbabilisticAL": (ProbabilisticAL(random_state=0), parzen),
    }
    return {
        name: Method(partial(peer_sampler, strategy, model), partial(peer_ranker, model), one_by_one=True)
        for name, (strategy, model) in pairs.items()
    }


def timed(*arguments: Any, **protocol: Any) -> tuple[pd.DataFrame, Timing]:
    """The last round of `simulate` from an empty cache, and its time for each search."""
    with (
        TemporaryDirectory() as empty,
        patch.dict(os.environ, REPRO_CACHE=empty),
        warnings.catch_warnings(action="ignore"),
    ):
        start = time.perf_counter()
        results = simulate(*arguments, metrics="AP", pictures="answers first", **protocol)
    last = results[results["round"] == protocol["rounds"]]
    return last, Timing((time.perf_counter() - start) / len(last))


@case
def best_rival() -> Iterator[Row]:
    """Needs the real data, and takes several minutes."""
    for dataset, feature, rounds in BOARDS:
        collection = datasets.load(dataset)
        X, classes, each = (
            features.extract(collection, feature),
            collection.classes,
            10 if dataset == "usps" else 1,
        )
        with workers(1):
            some = classes.iloc[:, :: max(1, classes.shape[1] // 10)]  # Even-numbered ones, on Corel.
            tried, _ = timed(X, some, peers(), rounds=rounds, development=10)
            best = tried.groupby("method")["value"].mean().idxmax()
            (mine, my_time), (theirs, their_time) = (
                timed(X, classes.iloc[:, 1::2], method, rounds=rounds, queries_per_class=each)
                for method in ({"exact": Method(one_by_one=True)}, {best: peers()[best]})
            )
        gap = compare(pd.concat([mine, theirs]), "exact", best, resample_classes=dataset != "usps").iloc[0]
        note = f"average precision {gap.value:.3f} against {theirs['value'].mean():.3f}:"
        note += f" {gap.difference:+.3f} [{gap.low:+.3f}, {gap.high:+.3f}]"
        work = f"A whole search: {dataset} {feature}, {10 * (rounds + 1)} labels"
        yield Row(work, my_time, f"scikit-activeml, {best}", their_time, note=note)
