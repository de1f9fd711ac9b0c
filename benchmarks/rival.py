"""scikit-activeml's best strategy beside `exact`, on the leaderboard's data and queries."""

import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.harness import Row, Timing, case
from repro.experiments.leaderboard.board import Board, boards
from repro.experiments.leaderboard.protocol import K, score
from repro.experiments.run import Run
from repro.experiments.simulation import User, development_rows, first_rows
from repro.feedback import Pool, Search

Player = Callable[[Search, np.ndarray, int], np.ndarray]  # plays a started search; returns the final scores


def ours(search: Search, relevant: np.ndarray, count: int) -> np.ndarray:
    User(relevant, 0).play_round(search, count, one_by_one=True)
    return search.scores


def peers(pool: Pool) -> dict[str, Player]:
    """Strategies for a pool and two classes. Each gets our preparation of the features."""
    from skactiveml.classifier import ParzenWindowClassifier, SklearnClassifier
    from skactiveml.pool import Falcun, ProbabilisticAL, UncertaintySampling
    from sklearn.linear_model import LogisticRegression

    X = pool.directions
    logistic = SklearnClassifier(LogisticRegression(C=30), classes=[0, 1], random_state=0)
    parzen = ParzenWindowClassifier(
        classes=[0, 1], metric_dict={"gamma": 5.0}, class_prior=[1e-2, 1e-4], random_state=0
    )
    margin = UncertaintySampling("margin_sampling", random_state=0)

    def player(strategy: Any, model: Any) -> Player:
        def play(search: Search, relevant: np.ndarray, count: int) -> np.ndarray:
            known = np.where(search.state.available, np.nan, relevant)
            for _ in range(count):
                rows = np.flatnonzero(~np.isnan(known))
                (row,) = strategy.query(X, known, model.fit(X[rows], known[rows]), fit_clf=False)
                known[row] = relevant[row]
                search.label(row, relevant[row])
            rows = np.flatnonzero(~np.isnan(known))
            return model.fit(X[rows], known[rows]).predict_proba(X)[:, 1]

        return play

    return {
        "logistic margin": player(margin, logistic),
        "logistic Falcun": player(Falcun(random_state=0), logistic),
        "Parzen margin": player(margin, parzen),
        "Parzen ProbabilisticAL": player(ProbabilisticAL(random_state=0), parzen),
    }


def played(board: Board, pool: Pool, player: Player, queries: np.ndarray) -> tuple[np.ndarray, Timing]:
    values, start = [], time.perf_counter()
    for query in queries.tolist():
        relevant, search = board.study.labels == board.study.labels[query], Search(pool)
        User(relevant, query).answer(search, first_rows(search, query, K))
        values.append(score(search, player(search, relevant, board.budget - K), relevant))
    return np.array(values), Timing((time.perf_counter() - start) / len(queries))


@case
def best_rival() -> Iterator[Row]:
    """Needs the real data, and takes several minutes."""
    for board in boards(Run(profile="extended")):
        pool, queries = (
            Pool(board.study.matrix),
            board.queries[1::2, : 1 if board.study.data == "photos" else 10],
        )
        development = np.random.default_rng(0).permutation(development_rows(board.study.labels, 10, 0, 50))[
            :10
        ]
        with warnings.catch_warnings(action="ignore"):
            rivals = peers(pool)
            merits = {
                name: played(board, pool, player, development)[0].mean() for name, player in rivals.items()
            }
            best = max(merits, key=merits.__getitem__)
            theirs, their_time = played(board, pool, rivals[best], queries.ravel())
        mine, my_time = played(board, pool, ours, queries.ravel())
        gap = board.estimate((mine - theirs).reshape(queries.shape))
        note = f"average precision {mine.mean():.3f} against {theirs.mean():.3f}: {gap:+.3f}"
        yield Row(
            f"A whole search: {board.title}", my_time, f"scikit-activeml, {best}", their_time, note=note
        )
