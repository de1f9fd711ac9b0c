"""Run estimators on the same folds, and gather one long table."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from repro.errors import ReproError, whole_number
from repro.evaluation.data import labelled_pool, long_table, named, usable_classes
from repro.evaluation.folds import fold_scores, halves
from repro.evaluation.metrics import Metrics
from repro.parallel import cached_map

LEAST_ROWS = 4  # Two for each half, since an exemplar is scored by another.


def cross_validate(
    X: Any,
    y: Any = None,
    methods: Mapping[str, Any] | None = None,
    *,
    replications: int = 5,
    metrics: Any = "AP",
    seed: int = 0,
    stages: Sequence[int] = (),
    features: Any = None,
) -> pd.DataFrame:
    """Howe's protocol: halve the rows, let each half train a ranker for the other, and do so several times.

    The rankings are cached, so another metric needs no new fit. An estimator whose `decision_function`
    has several columns gives several rankings, and gets the mean of their metrics.

    Args:
        X: A feature matrix; or a collection, a data set's name, a folder or an .npz file.
        y: Which rows are relevant, as booleans or 1 and 0. Given a class per row, or a rows x classes table
            of booleans, each class in turn is the relevant one. By default the collection's classes.
        methods: A dict from any names to scikit-learn estimators.
        replications: How many times the rows are halved.
        metrics: "AP", "P@N", or functions of `(relevant, scores)`; one, a list, or a dict that names them.
        seed: Fixes the halves, and any `random_state` that an estimator leaves open.
        stages: Rounds of boosting after which to measure. An estimator without `staged_decision_function`
            has the same value at each.
        features: For pictures, a function or a name to `extract` them with; "classic" by default.

    Returns:
        The columns method, replication, fold, metric and value; also class and round, if there are several.

    Examples:
        >>> import numpy as np
        >>> labels = np.arange(60) % 2
        >>> X = np.random.default_rng(0).normal(size=(60, 2)) + 20 * labels[:, None]  # two far-apart classes
        >>> from repro import FBoost
        >>> cross_validate(X, labels == 1, {"fboost": FBoost(5)}, replications=1)["value"].tolist()
        [1.0, 1.0]
    """
    for name, estimator in named(methods).items():
        if not hasattr(estimator, "fit") or isinstance(estimator, type):
            raise ReproError(f"{name} must be an estimator such as FBoost(), not {estimator!r}.")
    measure, seed = Metrics(metrics), whole_number("seed", seed)
    stages = [whole_number("A stage", stage, least=1) for stage in stages]
    pool, classes = labelled_pool(X, y, features)
    is_binary = classes.columns.tolist() in ([0, 1], [-1, 1])
    classes = classes.iloc[:, 1:] if is_binary else classes
    members = {
        classes.columns[i]: classes.iloc[:, i].to_numpy() for i in usable_classes(classes, *[LEAST_ROWS] * 2)
    }

    splits = range(whole_number("replications", replications, least=1))
    cells = list(product(named(methods).items(), members, splits, range(2)))
    tasks = [
        {
            "estimator": estimator,
            "relevant": members[class_],
            "seed": seed,
            "replication": split,
            "fold": fold,
        }
        | {"stages": stages if hasattr(estimator, "staged_decision_function") else []}
        for (_, estimator), class_, split, fold in cells
    ]
    split_of = cache(lambda class_, split: halves(members[class_], seed, split))
    keys, measured = [], []
    found = cached_map(fold_scores, tasks, "cross-validation", {"X": pool.matrix})
    for staged, ((name, _), class_, split, fold) in zip(found, cells, strict=True):
        relevant = members[class_][split_of(class_, split)[1 - fold]]
        lines = [_mean_over_columns(measure, relevant, scores, name) for scores in staged]
        keys += [(name, class_, split, fold, stage) for stage in stages or [0]]
        measured += lines * (max(len(stages), 1) // len(lines))
    table = pd.DataFrame(keys, columns=["method", "class", "replication", "fold", "round"])
    unused = ["class"] * is_binary + ["round"] * (not stages)
    return long_table(table.drop(columns=unused), [pd.DataFrame(measured)])


def _mean_over_columns(
    measure: Metrics, relevant: np.ndarray, scores: np.ndarray, name: str
) -> dict[str, float]:
    if len(scores) != len(relevant) or np.isnan(scores).any():
        raise ReproError(f"{name} must give each row a score that is not NaN.")
    lines = [measure(relevant, column) for column in scores.reshape(len(relevant), -1).T]
    return {metric: sum(line[metric] for line in lines) / len(lines) for metric in lines[0]}
