"""Run feedback methods on the same queries, and gather one long table."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd

from repro.datasets.collection import Box
from repro.errors import ReproError, look_up, whole_number
from repro.evaluation.data import labelled_pool, largest_boxes, long_table, named
from repro.evaluation.method import Method
from repro.evaluation.metrics import Metrics
from repro.evaluation.protocol import PICTURES, Protocol, forget_pool, nearest, play_all
from repro.evaluation.queries import development_queries, larger_half, reported_queries
from repro.fingerprint import fingerprint
from repro.parallel import cached_map

QUERIES_PER_TASK = 50  # Enough to hide a task's cost, and few enough that a killed run loses little.


def simulate(
    X: Any,
    labels: Any = None,
    methods: Mapping[str, Any] | None = None,
    *,
    k: int = 10,
    rounds: int = 2,
    queries_per_class: int = 10,
    metrics: Any = ("P@100", "AP"),
    seed: int = 0,
    pictures: str | Sequence[str] = "all",
    errors: float = 0.0,
    skips: float = 0.0,
    held_out: bool = False,
    start: Callable[..., Any] = nearest,
    development: int | None = None,
    features: Any = None,
    boxes: Sequence[Sequence[Box]] = (),
    point: Callable[..., Any] | None = None,
) -> pd.DataFrame:
    """Niu's protocol: from each query, a simulated user answers `k` first rows, then `k` more each round.

    A row is relevant if it is in the query's class. Every method gets the same queries and the same user.

    Args:
        X: A feature matrix or a `Pool`; or a collection, a data set's name, a folder or an .npz file.
        labels: A class per row, or a rows x classes table of booleans. By default the collection's own.
        methods: A dict from any names to `Method`s, samplers, or names of built-in samplers.
        k: Labels in a round.
        rounds: Rounds of feedback. Round 0 is the state after the first labels.
        queries_per_class: A class that is too small for this gives one less than its size.
        metrics: "AP", "P@N", or functions of `(relevant, scores)`; one, a list, or a dict that names them.
        seed: Fixes the queries, the user and the methods' random picks.
        pictures: What is scored: "all" by their scores, only the "unlabelled" ones, or all with the user's
            "answers first". A list of these adds a column.
        errors: The share of the answers that are wrong.
        skips: The share of the rows that the user will not answer. They use up the budget too.
        held_out: Score on a random half of the rows, which no method may ask about.
        start: `start(distances to the query, relevant, k)` gives the first rows.
        development: Use about this many development queries in place of the reported ones, as `tune` does.
        features: For pictures, a function or a name to `extract` them with; "classic" by default.
        boxes: A collection's `.boxes`. Queries then come from the half of a class in which the thing is
            larger. A picture with only difficult boxes of a class is skipped, and is not scored.
        point: `point(box, generator)` is where the user clicks a relevant picture, given its largest box.

    Returns:
        The columns method, class, query, round, metric and value.

    Examples:
        >>> import numpy as np
        >>> labels = np.arange(60) % 2
        >>> X = np.random.default_rng(0).normal(size=(60, 2)) + 20 * labels[:, None]  # two far-apart classes
        >>> results = simulate(X, labels, {"ours": "exact"}, k=4, rounds=1, queries_per_class=2, metrics="AP")
        >>> results.groupby("round")["value"].mean().tolist()
        [1.0, 1.0]
    """
    chosen = {name: Method.of(method) for name, method in named(methods).items()}
    views = [pictures] if isinstance(pictures, str) else list(pictures)
    for view in views:
        look_up(dict.fromkeys(PICTURES), view, "choice of pictures")
    if not (errors >= 0 and skips >= 0 and errors + skips <= 1):
        raise ReproError(f"errors and skips are shares that add up to at most 1, not {errors} and {skips}.")
    counts = whole_number("k", k, least=1), whole_number("rounds", rounds)
    protocol = Protocol(*counts, Metrics(metrics), views, errors, skips, held_out, start, seed, point)
    pool, classes = labelled_pool(X, labels, features)
    largest = largest_boxes(boxes, classes) if len(boxes) else None
    if point and not largest:
        raise ReproError("A user who points needs the pictures' boxes.")
    askable = larger_half(classes, largest) if largest else classes
    if development is None:
        queries = reported_queries(askable, queries_per_class, seed)
    else:
        queries = development_queries(askable, queries_per_class, seed, development)

    parts = [queries[i : i + QUERIES_PER_TASK] for i in range(0, len(queries), QUERIES_PER_TASK)]
    common = {"protocol": protocol, "pool_key": (fingerprint(pool.features) or id(pool), pool.beta)}
    tasks = [{"method": method, "queries": part, **common} for method in chosen.values() for part in parts]
    try:
        found = cached_map(
            play_all,
            tasks,
            "feedback",
            {"matrix": pool.features, "classes": classes.to_numpy(), "boxes": largest},
        )
        measured = [pd.DataFrame(values, columns=names) for names, values in found]
    finally:
        forget_pool()
    names = classes.columns.tolist()
    keys = pd.DataFrame(
        [(m, names[q[0]], q[1], r, v) for m, q, r, v in product(chosen, queries, range(rounds + 1), views)],
        columns=["method", "class", "query", "round", "pictures"],
    )
    return long_table(keys.drop(columns="pictures") if isinstance(pictures, str) else keys, measured)
