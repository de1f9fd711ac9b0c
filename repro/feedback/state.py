"""All that a ranker or sampler may know: never a label that was not given."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from repro.feedback.evidence import Evidence
from repro.feedback.pool import Pool

T = TypeVar("T")


@dataclass(frozen=True)
class State:
    """A search at one moment."""

    pool: Pool
    evidence: Evidence
    prior: bytes | None  # float32 scores per row that came before any label, as from words
    available: np.ndarray  # which rows may be asked about
    batch_size: int
    seed: int
    ranker: Callable[["State"], np.ndarray]
    memory: dict[Hashable, tuple[Any, Any]] = field(default_factory=dict)  # outlives this moment

    def remember(self, name: Hashable, key: Any, compute: Callable[[], T]) -> T:
        """The result of `compute`, kept under `name` for as long as `key` stays equal."""
        if name not in self.memory or self.memory[name][0] != key:
            self.memory[name] = key, compute()
        return self.memory[name][1]

    def fitted(self, model: Callable[["State"], T]) -> T:
        """`model(self)`, computed once for these labels."""
        return self.remember(model, (self.evidence, self.prior), lambda: model(self))

    @property
    def scores(self) -> np.ndarray:
        """The search's ranker, fitted on every label so far."""
        return self.fitted(self.ranker)

    @property
    def at_last_refit(self) -> "State":
        """Without the labels of the unfinished batch. Until a first batch is full, every label refits."""
        count = len(self.evidence)
        return replace(self, evidence=self.evidence[: count - count % self.batch_size or count])

    @property
    def random(self) -> np.random.Generator:
        """A generator that depends on the seed and the answers alone."""
        return np.random.default_rng([self.seed, int(self.available.sum())])
