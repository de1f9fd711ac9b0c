"""Means and paired differences with their 95% intervals, from the results of either protocol."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from repro.errors import ReproError, look_up

RESAMPLES = 2000
_UNITS = ("class", "query", "replication", "fold")


class Estimate(NamedTuple):
    """A mean with its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def compare(
    results: pd.DataFrame,
    first: str | Sequence[str],
    second: str,
    *,
    by: Sequence[str] | None = None,
    resample_classes: bool | None = None,
) -> pd.DataFrame:
    """By how much the method `first` beats `second` on the same queries or folds, with the 95% `interval`.

    Args:
        results: From `simulate` or `cross_validate`, with any columns of your own.
        first: The name of a method, or a list of several.
        second: The name of the method to subtract.
        by: The columns whose values each get a row; the others are averaged over. By default all of them but
            class, query, replication and fold.
        resample_classes: See `interval`.

    Returns:
        The columns method, those of `by`, value (the mean of `first`), difference, low and high.

    Examples:
        >>> import pandas as pd
        >>> values = {"method": ["a", "a", "b", "b"], "class": 0, "query": [0, 1, 0, 1], "metric": "AP"}
        >>> results = pd.DataFrame(values).assign(value=[0.75, 0.5, 0.5, 0.25])
        >>> compare(results, "a", "b")[["difference", "low", "high"]].to_numpy()
        array([[0.25, 0.25, 0.25]])
    """
    others = [name for name in results if name not in ("method", "value")]
    by = [name for name in others if name not in _UNITS] if by is None else [*np.atleast_1d(by).tolist()]
    groups = results.groupby("method", sort=False)
    values = {name: rows.groupby(others, sort=False, dropna=False)["value"].mean() for name, rows in groups}
    lines = []
    for name in [first] if isinstance(first, str) else first:
        sides = {"value": look_up(values, name, "method"), "other": look_up(values, second, "method")}
        pairs = pd.concat(sides, axis=1, join="inner")
        if pairs.empty:
            raise ReproError(f"{name} and {second} were not run on the same queries or folds.")
        for key, rows in pairs.groupby(by, sort=False, dropna=False) if by else [((), pairs)]:
            lines.append(
                (name, *key, rows["value"].mean(), *interval(rows["value"] - rows["other"], resample_classes))
            )
    return pd.DataFrame(lines, columns=["method", *by, "value", "difference", "low", "high"])


def interval(values: pd.Series, resample_classes: bool | None = None) -> Estimate:
    """The mean of a value per query or per fold, as told by the levels of its index. NaN is left out.

    Queries get a percentile bootstrap within their class. Folds get Dietterich's 5 x 2 variance.

    Args:
        values: Indexed by class and query; or by replication and fold, and by class if there are several.
        resample_classes: Whether the classes stand for others that might have been chosen, as Corel's do and
            the ten digits do not. By default they do for queries, and do not for folds.
    """
    values, levels = values.dropna(), [name for name in _UNITS if name in values.index.names]
    if values.empty:
        return Estimate(np.nan, np.nan, np.nan)
    if not {"query", "fold"} & set(levels):
        raise ReproError("An interval needs a value for each query, or for each replication and fold.")
    if values.index.nlevels > len(levels) or not values.index.is_unique:
        values = values.groupby(levels, sort=False).mean()
    classes = (
        pd.factorize(values.index.get_level_values("class"))[0]
        if "class" in levels
        else np.zeros(len(values), int)
    )
    if "query" in levels:
        ordered = values.to_numpy()[np.argsort(classes, kind="stable")]
        return _bootstrap(ordered, np.bincount(classes), resample_classes is not False)
    if resample_classes:
        return _bootstrap(_means(values.to_numpy(float), classes), np.ones(classes.max() + 1, int), True)
    return _two_fold(values, classes)


def _bootstrap(values: np.ndarray, sizes: np.ndarray, resample_classes: bool) -> Estimate:
    low, high = np.quantile(_resamples(tuple(sizes), resample_classes) @ values, [0.025, 0.975])
    return Estimate(float(values.mean()), float(low), float(high))


@lru_cache(maxsize=4)
def _resamples(class_sizes: tuple[int, ...], resample_classes: bool) -> np.ndarray:
    """The weight of each query in each resample."""
    random, sizes = np.random.default_rng(0), np.array(class_sizes)
    drawn = np.broadcast_to(np.arange(len(sizes)), (RESAMPLES, len(sizes)))
    if resample_classes:
        drawn = random.integers(len(sizes), size=drawn.shape)
    starts, weights = sizes.cumsum() - sizes, np.empty((RESAMPLES, sizes.sum()))
    for number, classes in enumerate(drawn):
        each = classes.repeat(sizes[classes])
        weights[number] = np.bincount(
            starts[each] + random.integers(sizes[each]), minlength=sizes.sum()
        ) / len(each)
    return weights


def _two_fold(values: pd.Series, classes: np.ndarray) -> Estimate:
    """The mean +- t s / sqrt(2), with the classes' variances pooled by Satterthwaite's degrees of freedom.

    The two halves of a replication count as two measurements. Further replications reuse the same rows, so
    they only sharpen the estimate of the variance s^2 between halves.
    """
    found = values.to_numpy(float)
    mean = float(_means(found, classes).mean())
    replication = pd.factorize(values.index.get_level_values("replication"))[0]
    (class_of_split, _), split = np.unique([classes, replication], axis=1, return_inverse=True)
    spare = np.bincount(split) - 1  # A replication that lacks a half says nothing about the variance.
    squares = np.bincount(split, (found - _means(found, split)[split]) ** 2) / np.maximum(spare, 1)
    variances = np.bincount(class_of_split, squares) / np.bincount(class_of_split, spare > 0).clip(1) / 2
    replications = np.bincount(class_of_split)
    if not variances.any():
        return Estimate(mean, mean, mean)
    freedom = variances.sum() ** 2 / (variances**2 / replications).sum()
    reach = float(stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()) / len(variances))
    return Estimate(mean, mean - reach, mean + reach)


def _means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A claim needs hundreds of intervals, and pandas' grouping would take most of their time."""
    return np.bincount(groups, values) / np.bincount(groups)
