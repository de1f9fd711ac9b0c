"""Which methods meet on which data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from repro.experiments.leaderboard.protocol import Entry, K, play
from repro.experiments.niu.study import Study, chunks
from repro.experiments.run import Run
from repro.experiments.verdicts import Estimate, bootstrap_mean

OURS = ("exact", "exact, grid", "exact, collect")
ENTRIES = {
    "exact": Entry({"sampler": "exact"}),
    "exact, grid": Entry({"sampler": "exact"}, one_by_one=False),
    "exact, collect": Entry({"sampler": "exact", "goal": "collect"}, one_by_one=False),
    "asymmetric": Entry({"sampler": "asymmetric", "batch_size": K}),
    "svm_al": Entry({"sampler": "svm_al", "batch_size": 1}),
    "logistic margin": Entry({"sampler": "margin", "ranker": "logistic"}),
    "rocchio": Entry({"sampler": "top", "ranker": "rocchio"}),
    "top-ranked": Entry({"sampler": "top", "ranker": "exact"}),
    "random": Entry({"sampler": "random", "ranker": "exact"}),
}


@dataclass
class Board:
    """All entries on one feature matrix."""

    study: Study
    budget: int

    @cached_property
    def queries(self) -> np.ndarray:
        return self.study.queries()

    @property
    def title(self) -> str:
        return f"{self.study.collection.name} {self.study.features}, {self.budget} labels"

    @cached_property
    def records(self) -> pd.DataFrame:
        study = self.study
        tuned = ENTRIES["asymmetric"].settings | {"sampler_options": study.tuned("asymmetric", K)}
        cell = {"entries": ENTRIES | {"asymmetric": Entry(tuned)}, "budget": self.budget, "beta": study.beta}
        cells = [
            {"queries": q, "seed": study.run.settings.seed, **cell} for q in chunks(self.queries.ravel())
        ]
        found = study.run.grid(play, cells, self.title, {"matrix": study.matrix, "labels": study.labels})
        return pd.DataFrame([record for records in found for record in records])

    def values(
        self, method: str, condition: str = "whole", measure: str = "value", labels: int | None = None
    ) -> np.ndarray:
        """One measure, shaped (class, query), by default when the budget is spent."""
        rows = self._groups.get_group((method, condition, labels or self.budget))
        return rows[measure].to_numpy(float).reshape(self.queries.shape)

    def estimate(self, values: np.ndarray) -> Estimate:
        return bootstrap_mean(values, resample_classes=self.study.data == "photos")

    @cached_property
    def _groups(self) -> "pd.api.typing.DataFrameGroupBy":
        return self.records.groupby(["method", "condition", "labels"])


def boards(run: Run) -> list[Board]:
    """The digits, then the photos under each of the run's features."""
    photos = (Board(Study(run, "photos", features), 50) for features in run.settings.leaderboard_features)
    return [Board(Study(run, "digits"), 30), *photos]
