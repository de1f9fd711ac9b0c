"""The protocol of Niu, Cheng and Lu (Section IV-B): a simulated user answers a search, round by round."""

import copy
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from repro.evaluation.method import Method
from repro.evaluation.metrics import Metrics
from repro.feedback.matrix import smallest
from repro.feedback.pool import Pool
from repro.feedback.search import SECOND_LOOKS, Search

PICTURES = ("all", "unlabelled", "answers first")

_last_pool: dict[Any, Pool] = {}  # A worker prepares a pool once for all of its tasks.


def nearest(distances: np.ndarray, relevant: np.ndarray, k: int) -> np.ndarray:
    """The first labels: the query and its nearest neighbours, as a search by example shows them."""
    return smallest(distances, k, distances < np.inf)


def query_alone(distances: np.ndarray, relevant: np.ndarray, k: int) -> np.ndarray:
    """The first labels: only the query, as when a user brings one example."""
    return nearest(distances, relevant, 1)


def answers_first(search: Search) -> np.ndarray:
    """The search's scores, but highest for what the user confirmed and lowest for what they rejected."""
    scores, labels = search.scores, search.labels
    reach = 2 * np.abs(scores[np.isfinite(scores)]).max(initial=0) + 1
    scores = scores.clip(-reach, reach)
    scores[list(labels)] = np.where(list(labels.values()), 2 * reach, -2 * reach)
    return scores


@dataclass(frozen=True)
class Protocol:
    """All that is the same for every method. `simulate` describes the fields."""

    k: int
    rounds: int
    metrics: Metrics
    pictures: Sequence[str]
    errors: float
    skips: float
    held_out: bool
    start: Callable[..., Any]
    seed: int
    point: Callable[..., Any] | None = None

    def play(
        self, method: Method, pool: Pool, classes: np.ndarray, number: int, query: int, boxes: Any = None
    ) -> Iterator[dict]:
        """The metrics for each round and each of `pictures`. Only this function knows the truth."""
        relevant = classes[:, number]
        # The mistakes belong to rows, so that every method meets the same ones. The query is not among them.
        luck = np.random.default_rng([self.seed, query]).random(len(pool))
        luck[query], later_luck = 1, np.random.default_rng([self.seed, query, 2])
        says, skips = (
            relevant ^ (luck < self.errors),
            (self.errors <= luck) & (luck < self.errors + self.skips),
        )
        unclear, points = _from_boxes(boxes, number, len(pool))
        skips |= unclear
        half = self._half(classes, number, query) if self.held_out else np.empty(0, int)
        search = _fresh(method).search(pool, self.k, random_state=self.seed + query, held_out=half)

        def point(row: int) -> Any:
            if self.point is None or not says[row] or row not in points:
                return None
            return self.point(points[row], np.random.default_rng([self.seed, query, 3, row]))

        def answer(rows: Sequence[int]) -> None:
            for row in rows:
                search.skip(row) if skips[row] else search.label(row, says[row], point(row))

        distances = pool.rbf.squared_distances(query).copy()
        distances[query], distances[half] = -1, np.inf
        answer(self.start(distances, relevant.copy(), self.k))
        for round_ in range(self.rounds + 1):
            for count in method.picks_per_round(self.k) if round_ else ():
                again = search.doubtful(min(count, SECOND_LOOKS)) if method.second_looks else []
                for row in again:  # A new look is a new chance to err.
                    search.label(row, relevant[row] ^ (later_luck.random() * (1 - self.skips) < self.errors))
                answer(search.suggest(count - len(again)))
            for pictures in self.pictures:
                scores = answers_first(search) if pictures == "answers first" else search.scores
                unlabelled = search.state.available if pictures == "unlabelled" else slice(None)
                rows = half if self.held_out else unlabelled
                rows = (
                    np.setdiff1d(np.arange(len(pool))[rows], np.flatnonzero(unclear))
                    if unclear.any()
                    else rows
                )
                yield self.metrics(relevant[rows], scores[rows], search=search)

    def _half(self, classes: np.ndarray, number: int, query: int) -> np.ndarray:
        """Every other row of each class, in a random order, and never the query."""
        strata = np.where(
            classes[:, number], number, np.where(classes.any(axis=1), classes.argmax(axis=1), -1)
        )
        order = np.lexsort((np.random.default_rng([self.seed, query, 1]).random(len(strata)), strata))
        return order[1 - np.flatnonzero(order == query)[0] % 2 :: 2]


def play_all(
    protocol: Protocol,
    method: Method,
    queries: list,
    pool_key: tuple,
    matrix: Any,
    classes: np.ndarray,
    boxes: Any = None,
) -> tuple[list[str], np.ndarray]:
    """The metrics' names, and their values: a line for each query, round and choice of pictures."""
    if (pool := _last_pool.get(pool_key)) is None:
        forget_pool()
        pool = _last_pool[pool_key] = Pool(matrix, pool_key[1])
    lines: list[dict] = []
    for number, query in queries:
        with _shared_generators_seeded(protocol.seed + query):
            lines += protocol.play(method, pool, classes, number, query, boxes)
    names = list(dict.fromkeys(name for line in lines for name in line))
    return names, np.array([[line.get(name, np.nan) for name in names] for line in lines])


def forget_pool() -> None:
    """Free the pool that `play_all` kept."""
    _last_pool.clear()


def _from_boxes(boxes: Any, number: int, count: int) -> tuple[np.ndarray, dict[int, Any]]:
    """The rows that count neither for nor against the class, and the largest box in each of its own."""
    unclear, largest = np.zeros(count, bool), boxes[number] if boxes else {}
    unclear[[row for row, box in largest.items() if box.difficult]] = True
    return unclear, largest


def _fresh(method: Method) -> Method:
    """A sampler that is an object with a memory must start each search as the user gave it."""
    try:
        return copy.deepcopy(method)
    except TypeError:  # It holds a lock or a connection.
        return method


@contextmanager
def _shared_generators_seeded(seed: int) -> Iterator[None]:
    """Makes `np.random.choice` and its like give the same on any worker, and restores them afterwards."""
    before = np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(seed % 2**32)  # noqa: NPY002
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(before[0])  # noqa: NPY002
        random.setstate(before[1])
