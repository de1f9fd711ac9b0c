"""How good a ranking is. Tied scores never gain from the order of the rows."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from repro.errors import ReproError, blamed
from repro.precision import precision_at_hits


def average_precision(relevant: np.ndarray, scores: np.ndarray) -> float:
    """The step-wise area under the recall-precision curve, with ties grouped; NaN if nothing is relevant.

    A constant score gets the share of relevant items, where a trapezoid would give it one half.

    Examples:
        >>> average_precision(np.array([True, False, False, True]), np.array([4, 3, 2, 1]))  # (1/1 + 2/4) / 2
        0.75
    """
    precisions = precision_at_hits(*_sorted_by_class(relevant, scores))
    return float(precisions.mean()) if len(precisions) else np.nan


def precision_at_recalls(relevant: np.ndarray, scores: np.ndarray, recalls: np.ndarray) -> np.ndarray:
    """The precision where the ranking first reaches each of the `recalls`, with ties grouped."""
    precisions = precision_at_hits(*_sorted_by_class(relevant, scores))[::-1]
    return precisions[np.maximum(np.ceil(np.multiply(recalls, len(precisions)) - 1e-9).astype(int), 1) - 1]


def precision_at(relevant: np.ndarray, scores: np.ndarray, scopes: Sequence[int]) -> np.ndarray:
    """The share of relevant items among the top N for each N of `scopes`, averaged over orders of ties."""
    if not len(scores):
        return np.full(len(scopes), np.nan)
    relevant, shown = _as_booleans(relevant), np.minimum(scopes, len(scores))
    cuts = np.sort(scores)[-shown]
    top = scores >= cuts.min()
    relevant, above, tied = relevant[top], scores[top] > cuts[:, None], scores[top] == cuts[:, None]
    from_ties = (shown - above.sum(axis=1)) * (tied & relevant).sum(axis=1) / tied.sum(axis=1)
    return ((above & relevant).sum(axis=1) + from_ties) / shown


class Metrics:
    """One metric, a list of them, or a dict that names them.

    A metric is "AP", "P@N" for any N, or a function of `(relevant, scores)`. The function returns a number,
    or a dict of several. If it has a parameter named `search`, `simulate` passes it the search as well.
    """

    def __init__(self, metrics: Any) -> None:
        if not isinstance(metrics, Mapping):
            listed = [metrics] if isinstance(metrics, str) or callable(metrics) else list(metrics)
            metrics = {m if isinstance(m, str) else getattr(m, "__name__", repr(m)): m for m in listed}
            if len(metrics) < len(listed) or not listed:
                raise ReproError("Give one or more metrics with different names, or name them in a dict.")
        self._scopes: dict[str, int] = {}
        self._functions: dict[str, tuple[Callable[..., Any], bool]] = {}
        for name, metric in metrics.items():
            metric = average_precision if isinstance(metric, str) and metric == "AP" else metric
            if callable(metric):
                self._functions[name] = metric, "search" in inspect.signature(metric).parameters
            elif isinstance(metric, str) and re.fullmatch(r"P@[1-9]\d*", metric):
                self._scopes[name] = int(metric[2:])
            else:
                raise ReproError(f'Unknown metric {metric!r}. Use "AP", "P@N" such as "P@20", or a function.')

    def __call__(self, relevant: np.ndarray, scores: np.ndarray, **context: Any) -> dict[str, float]:
        found: dict[str, float] = {}
        if self._scopes:
            found.update(
                zip(self._scopes, precision_at(relevant, scores, [*self._scopes.values()]), strict=True)
            )
        for name, (function, wants_search) in self._functions.items():
            with blamed(f"the metric {name}, which gets booleans and real-valued scores"):
                value = function(relevant.copy(), scores.copy(), **(context if wants_search else {}))
            try:
                found |= {
                    k: float(v) for k, v in (value if isinstance(value, Mapping) else {name: value}).items()
                }
            except TypeError, ValueError:
                raise ReproError(f"The metric {name} must return a number, not {value!r:.80}.") from None
        return found


def _sorted_by_class(relevant: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    relevant = _as_booleans(relevant)
    return np.sort(scores[relevant]), np.sort(scores[~relevant])


def _as_booleans(relevant: np.ndarray) -> np.ndarray:
    """As an index, numbers would be taken for row numbers."""
    relevant = np.asarray(relevant)
    if relevant.dtype != bool and not any(np.isin(relevant, [1, no]).all() for no in (0, -1)):
        raise ReproError("A metric needs labels that are True and False, 1 and 0, or 1 and -1.")
    return relevant if relevant.dtype == bool else relevant == 1
