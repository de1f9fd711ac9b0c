"""Niu's protocol with k = 10, scored by average precision: the cells that are stored."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from repro.experiments.metrics import average_precision
from repro.experiments.simulation import User, first_rows
from repro.feedback.pool import Pool
from repro.feedback.rankers import RANKERS
from repro.feedback.search import Search

K = 10
CHANCE_EDGES = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1])


class Entry(NamedTuple):
    """A method: the arguments of its `Search`, and whether it sees each label before the next pick."""

    settings: dict[str, Any]
    one_by_one: bool = True


def play(
    queries: Sequence[int],
    entries: Mapping[str, Entry],
    budget: int,
    beta: float,
    seed: int,
    matrix: Any,
    labels: np.ndarray,
) -> list[dict[str, Any]]:
    """A record per query, condition, entry and number of answers.

    "whole": a faultless user. "held out": scored on a random half that no method may ask about.
    "erring": 10% of the answers are wrong and 10% are skips, which use up the budget too.
    """
    pool, records = Pool(matrix, beta), []
    for query in queries:
        relevant = labels == labels[query]
        half = _held_out_half(labels, query, seed)
        conditions = {
            "whole": (User(relevant, query), half[:0]),
            "held out": (User(relevant, query), half),
            "erring": (User(relevant, query, errs=0.1, skips=0.1, seed=seed), half[:0]),
        }
        for condition, (user, held_out) in conditions.items():
            for name, (settings, one_by_one) in entries.items():
                search = Search(pool, random_state=seed + query, held_out=held_out, **settings)
                user.answer(search, first_rows(search, query, K))
                for spent in range(K, budget + 1, K):
                    if spent > K:
                        user.play_round(search, K, one_by_one)
                    record = {"query": query, "condition": condition, "method": name, "labels": spent}
                    record["value"] = score(search, search.scores, relevant, held_out)
                    record["found"] = sum(relevant[row] for row, said in search.labels.items() if said)
                    if condition == "whole" and settings["sampler"] == "exact":
                        record |= _calibration(search, relevant)
                    if condition == "whole" and spent == budget:
                        for ranker in RANKERS if name == "exact" else ["exact"]:
                            scores = search.state.fitted(RANKERS[ranker]).astype(float)
                            record[f"ranked by {ranker}"] = score(search, scores, relevant, held_out)
                    records.append(record)
    return records


def _held_out_half(labels: np.ndarray, query: int, seed: int) -> np.ndarray:
    """Every other row of each class, in a random order, and never the query."""
    by_class = np.lexsort((np.random.default_rng([seed, query, 1]).random(len(labels)), labels))
    return by_class[1 - np.flatnonzero(by_class == query)[0] % 2 :: 2]


def score(
    search: Search, scores: np.ndarray, relevant: np.ndarray, held_out: np.ndarray | tuple[()] = ()
) -> float:
    """Average precision over the held-out rows, or else over the whole pool."""
    if len(held_out):
        return average_precision(relevant[held_out], scores[held_out])
    # For every method alike, what the user confirmed comes first and what they rejected comes last.
    labels = search.labels
    scores[list(labels)] = np.where(list(labels.values()), np.inf, -np.inf)
    return average_precision(relevant, scores)


def _calibration(search: Search, relevant: np.ndarray) -> dict[str, Any]:
    unlabelled = search.state.available
    chances, truth = search.probabilities[unlabelled], relevant[unlabelled]
    bins = [np.histogram(chances, CHANCE_EDGES, weights=w)[0] for w in (None, chances, truth.astype(float))]
    return {"estimated unseen": search.unseen_relevant, "unseen": int(truth.sum()), "bins": np.array(bins)}
