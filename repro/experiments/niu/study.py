"""Tune on development data, then run the protocol on the reported queries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from repro.datasets import DATASETS
from repro.experiments.niu.protocol import SCOPES, Trial, cross_validated_width, precisions
from repro.experiments.niu.published import BATCH_SIZES, METHODS, PAPER
from repro.experiments.run import Run
from repro.experiments.simulation import development_rows, reported_queries

ROWS = (*METHODS, "asymmetric_literal")
QUERIES_PER_CELL = 25
WIDTH_ROWS = 1500
# Every method with a free setting gets five candidates and the same queries. The first wins a tie.
CANDIDATES: dict[str, tuple[str, tuple[float, ...]]] = {
    "asymmetric": ("radius", (1 / 4, 1 / 2, 1 / 8, 1, 1 / 16)),
    "svm_al_div": ("diversity", (0.5, 0.3, 0.7, 0.1, 0.9)),
    "klr_bmal": ("eigenpairs", (20, 10, 5, 40, 2)),
    "quire": ("ridge", (1, 0.1, 10, 0.01, 100)),
}


@dataclass(frozen=True)
class Results:
    """Precision per (method, k), shaped (class, query, round, with and without labelled rows, scope)."""

    data: str  # "digits" or "photos"
    dataset: str
    precisions: Mapping[tuple[str, int], np.ndarray]
    count_labelled: bool = True

    def precision(self, method: str, k: int, round_: int, scopes: Sequence[int]) -> np.ndarray:
        """The mean over `scopes`, shaped (class, query)."""
        by_scope = self.precisions[method, k][:, :, round_, 0 if self.count_labelled else 1]
        return by_scope[..., [SCOPES.index(scope) for scope in scopes]].mean(axis=-1)

    def paper(self, method: str, k: int | str, round_: int, scope: int) -> float:
        """The value that the paper prints, or NaN. A user's own collection has none to compare with."""
        stands_in = self.dataset in DATASETS
        return PAPER.get((self.data, method, k, round_, scope), np.nan) if stands_in else np.nan

    def first_queries(self, count: int) -> "Results":
        return replace(self, precisions={key: array[:, :count] for key, array in self.precisions.items()})

    def unlabelled(self) -> "Results":
        return replace(self, count_labelled=False)


class Study:
    """One of the paper's two data sets: "digits" (USPS, pixels) or "photos" (Corel, `color_texture`)."""

    def __init__(self, run: Run, data: str, features: str | None = None) -> None:
        self.run, self.data = run, data
        digits = data == "digits"
        source = run.settings.digits if digits else run.settings.dataset
        self.collection = run.collection(source)
        self.features = features or ("pixels" if digits else "color_texture")
        self.matrix = run.features(source, self.features)
        self.labels = np.asarray(self.collection.labels)
        self.k, self.reported_rounds = (10, (1, 2)) if digits else (20, (3, 4))

    def queries(self, per_class: int | None = None) -> np.ndarray:
        """The reported queries or the first few of each class, shaped (class, query)."""
        settings = self.run.settings
        return reported_queries(self.labels, settings.queries_per_class, settings.seed)[:, :per_class]

    @cached_property
    def beta(self) -> float:
        """One kernel width for all methods, by cross-validation on development data."""
        return self.width_for(self.matrix)

    def width_for(self, matrix: Any) -> float:
        cell = {"rows": self._development(WIDTH_ROWS), "seed": self.run.settings.seed}
        shared = {"matrix": matrix, "labels": self.labels}
        return self.run.grid(cross_validated_width, [cell], "kernel width", shared)[0]

    def tuned(self, method: str, k: int | None = None) -> dict[str, float]:
        """The method's setting with the best precision at the reported rounds, on development queries."""
        if method not in CANDIDATES:
            return {}
        option, values = CANDIDATES[method]
        trials = [Trial(method, k or self.k, {option: value}) for value in values]
        found = self._run(trials, self._development(self.run.settings.tuning_queries), f"tuning {method}")
        return {option: values[found[:, :, self.reported_rounds, 0].mean(axis=(1, 2, 3)).argmax()]}

    def trials(self, methods: Sequence[str] = ROWS) -> dict[tuple[str, int], Trial]:
        options = {method: self.tuned(method) for method in methods}
        return {(method, k): Trial(method, k, options[method]) for method in methods for k in BATCH_SIZES}

    def results(
        self,
        trials: Mapping[tuple[str, int], Trial] | None = None,
        per_class: int | None = None,
        **changes: Any,
    ) -> Results:
        """Run the trials, by default the paper's. `changes` replace arguments of `protocol.precisions`."""
        trials, queries = trials or self.trials(), self.queries(per_class)
        found = self._run(list(trials.values()), queries.ravel(), f"feedback on {self.data}", **changes)
        by_class = found.reshape(len(trials), *queries.shape, *found.shape[2:])
        return Results(self.data, self.collection.name, dict(zip(trials, by_class, strict=True)))

    def _development(self, total: int) -> np.ndarray:
        settings = self.run.settings
        return development_rows(self.labels, settings.queries_per_class, settings.seed, total)

    def _run(self, trials: list[Trial], queries: np.ndarray, description: str, **changes: Any) -> np.ndarray:
        shared = {"matrix": changes.pop("matrix", self.matrix), "labels": self.labels}
        cell = {"trials": trials, "rounds": max(self.reported_rounds), "beta": self.beta}
        cell |= {"start_with_negative": False, "seed": self.run.settings.seed, **changes}
        cells = [{"queries": chunk, **cell} for chunk in chunks(queries)]
        return np.concatenate(self.run.grid(precisions, cells, description, shared), axis=1)


def chunks(queries: np.ndarray) -> list[list[int]]:
    """Enough queries to a cell that they repay its kernels, and few enough that a killed run loses little."""
    return [queries[i : i + QUERIES_PER_CELL].tolist() for i in range(0, len(queries), QUERIES_PER_CELL)]
