"""Choose settings on development queries: from the even-numbered classes, and never a reported one."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy.stats import sem
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVC

from repro.errors import ReproError
from repro.evaluation.data import labelled_pool
from repro.evaluation.method import Method
from repro.evaluation.queries import development_queries
from repro.evaluation.simulation import simulate
from repro.feedback.pool import Pool
from repro.feedback.rankers.svm import PENALTY
from repro.parallel import cached_map

WIDTH_FACTORS = 2.0 ** np.arange(-4, 4)


def tune(
    X: Any,
    labels: Any,
    method: Any,
    candidates: Mapping[str, Sequence[Any]],
    *,
    queries: int = 150,
    scored_rounds: Sequence[int] | None = None,
    **protocol: Any,
) -> Method:
    """The method with the combination of options that has the highest mean metric. The first wins a tie.

    Args:
        X, labels: As for `simulate`.
        method: A `Method`, a sampler or a name.
        candidates: The values to try for each option of the sampler, or for each `ranker__NAME`.
        queries: About how many development queries to use.
        scored_rounds: The rounds that count; by default the last.
        protocol: Arguments of `simulate`. Give those of the reported run, so that its queries are left out.

    Returns:
        A `Method` with the chosen values.

    Examples:
        >>> import numpy as np
        >>> labels = np.arange(60) % 2
        >>> X = np.random.default_rng(0).normal(size=(60, 2)) + 20 * labels[:, None]  # two far-apart classes
        >>> protocol = {"k": 4, "rounds": 1, "queries_per_class": 2, "metrics": "AP"}
        >>> tune(X, labels, "asymmetric", {"radius": [0.25, 1]}, queries=2, **protocol).options
        {'radius': 0.25}
    """
    method = Method.of(method)
    if single := [
        name for name, values in candidates.items() if isinstance(values, str) or not np.iterable(values)
    ]:
        raise ReproError(f"Give a list of candidates for {single[0]}, not {candidates[single[0]]!r}.")
    grid = [
        method.with_options(**dict(zip(candidates, c, strict=True))) for c in product(*candidates.values())
    ]
    if not grid:
        raise ReproError("Each option needs at least one candidate value.")
    if len(grid) == 1:
        return grid[0]
    results = simulate(
        X, labels, {str(i): each for i, each in enumerate(grid)}, development=queries, **protocol
    )
    scored = results[results["round"].isin(scored_rounds or [results["round"].max()])]
    if scored.empty:
        raise ReproError(f"None of the scored rounds {scored_rounds} was played.")
    return grid[int(scored.groupby("method", sort=False)["value"].mean().round(10).idxmax())]


def tune_in_turn(
    X: Any, labels: Any, method: Any, candidates: Mapping[str, Sequence[Any]], **arguments: Any
) -> Method:
    """`tune` one option after the other, which costs the sum of their candidates and not the product."""
    method = Method.of(method)
    for option, values in candidates.items():
        method = tune(X, labels, method, {option: values}, **arguments)
    return method


def chosen_values(method: Method, candidates: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """For each option: the value that `method` has, the range tried, and whether that ends at the value."""
    ranker = getattr(method.ranker, "keywords", None) or getattr(method.ranker, "__dict__", {})
    found = {**method.options, **{f"ranker__{name}": value for name, value in ranker.items()}}
    lines = []
    for option, values in candidates.items():
        ends = () if isinstance(values[0], bool | str) else (min(values), max(values))
        tried = " to ".join(f"{end:.3g}" for end in ends) or ", ".join(map(str, values))
        value = found[option]
        lines.append({"setting": option, "value": value, "tried": tried, "at an end": value in ends})
    return lines


def kernel_width(
    X: Any, labels: Any, *, rows: int = 1500, queries_per_class: int = 10, seed: int = 0
) -> float:
    """The beta at which an SVM best tells apart the classes of development rows, by five-fold accuracy.

    The candidates are powers of two times the mean squared distance. Accuracy is often flat over most of
    them, so of those within a standard error of the best, the one nearest to that distance wins.
    """
    pool, classes = labelled_pool(X, labels)
    numbers, chosen = np.array(development_queries(classes, queries_per_class, seed, rows)).T
    unit = Pool(pool.matrix).rbf.beta
    if (np.unique(numbers, return_counts=True)[1] >= 5).sum() < 2:
        return unit
    tasks = [{"beta": factor * unit, "seed": seed} for factor in WIDTH_FACTORS]
    accuracies = np.array([*cached_map(_accuracies, tasks, shared={"X": pool.matrix[chosen], "y": numbers})])
    means = accuracies.mean(axis=1)
    good = WIDTH_FACTORS[means >= means.max() - sem(accuracies[means.argmax()])]
    return float(good[np.abs(np.log2(good)).argmin()] * unit)


def _accuracies(beta: float, seed: int, X: Any, y: np.ndarray) -> np.ndarray:
    kernel = np.exp(-euclidean_distances(X.astype(float), squared=True) / beta)
    folds = KFold(5, shuffle=True, random_state=seed)
    return cross_val_score(SVC(C=PENALTY, kernel="precomputed"), kernel, y, cv=folds)
