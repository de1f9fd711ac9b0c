"""All that a ranker or sampler may know: never a label that was not given."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from repro.feedback.evidence import Change, Evidence, Item, Point, Prior
from repro.feedback.pool import Pool, remembered

Sampler = Callable[..., Iterable[int]]
"""`sampler(state, count)` returns `count` distinct available rows. There are always that many."""

Ranker = Callable[..., np.ndarray]
"""`ranker(state)` scores the pool, and `ranker(state, X)` other rows. 0 is the boundary of relevance."""


@dataclass(frozen=True)
class State:
    """A search at one moment.

    Attributes:
        pool: The feature matrix, with its kernels.
        evidence: The labels so far.
        available: For each row, whether it may be asked about.
        repeated: For each item that was labelled more than once, all of its labels in order.
        points: Where the thing is, for the relevant items of which the user has said so.
        changes: When the user reversed which label.
    """

    pool: Pool
    evidence: Evidence
    prior: Prior | None
    available: np.ndarray
    batch_size: int
    seed: int
    ranker: Ranker
    memory: dict[Hashable, tuple[Any, Any]] = field(default_factory=dict)  # outlives this moment
    repeated: dict[Item, tuple[bool, ...]] = field(default_factory=dict)
    points: dict[Item, Point] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()

    @property
    def X(self) -> Any:
        """The feature matrix, to read from."""
        if not isinstance(self.pool.matrix, np.ndarray):
            return self.pool.matrix
        view = self.pool.matrix.view()
        view.flags.writeable = False
        return view

    @cached_property
    def scores(self) -> np.ndarray:
        """The search's ranker on every row, fitted to every label so far. 0 is the boundary of relevance."""
        return self.fitted(self.ranker).copy()

    @cached_property
    def random(self) -> np.random.Generator:
        """A generator that depends on the seed and the answers alone."""
        return np.random.default_rng([self.seed, int(self.available.sum())])

    @property
    def at_last_refit(self) -> State:
        """Without the labels of the unfinished batch. Until a first batch is full, every label refits."""
        count = len(self.evidence)
        return replace(self, evidence=self.evidence[: count - count % self.batch_size or count], changes=())

    def remember[T](self, name: Hashable, key: Any, compute: Callable[[], T]) -> T:
        """The result of `compute`, kept under `name` for as long as `key` stays equal."""
        return remembered(self.memory, name, key, compute)

    def fitted[T](self, model: Callable[[State], T]) -> T:
        """`model(self)`, computed once for these labels."""
        key = (self.evidence, self.prior, self.repeated, self.points, self.changes)
        return self.remember(model, key, lambda: model(self))

    def through_batch[T](
        self, name: Hashable, start: Callable[[], T], step: Callable[[T, Item, bool], T]
    ) -> T:
        """From `start()`, apply `step(value, item, relevant)` for each label since the last refit.

        The values on the way are kept under `name`, so that one more label costs one more step.
        """
        refit = self.at_last_refit.evidence
        values = self.remember(name, (refit, self.prior), lambda: {Evidence(): start()})
        batch = self.evidence[len(refit) :]
        known = next(count for count in range(len(batch), -1, -1) if batch[:count] in values)
        for count in range(known, len(batch)):
            values[batch[: count + 1]] = step(
                values[batch[:count]], batch.items[count], batch.relevant[count]
            )
        return values[batch]


def sampler[F: Callable[..., Any]](ranker: Any = "exact", one_by_one: bool = False) -> Callable[[F], F]:
    """A decorator that states a sampler's own properties. A function without it has these defaults.

    Args:
        ranker: The ranker that goes with it, unless a search or a method names another.
        one_by_one: Whether it needs each answer before its next pick.

    Examples:
        >>> @sampler(ranker="svm")
        ... def first_free(state, count):
        ...     return state.available.nonzero()[0][:count]
        >>> ranker_of(first_free)
        'svm'
    """

    def mark(function: F) -> F:
        function.ranker, function.one_by_one = ranker, one_by_one  # type: ignore[attr-defined]
        return function

    return mark


def ranker_of(function: Sampler) -> Any:
    """The sampler's own ranker."""
    return _property(function, "ranker", "exact")


def is_one_by_one(function: Sampler) -> bool:
    """Whether the sampler needs each answer before its next pick."""
    return _property(function, "one_by_one", False)


def name_of(function: Any) -> str:
    """What to call a sampler or ranker in a message."""
    return _property(function, "__name__", type(function).__name__)


def _property(function: Any, name: str, default: Any) -> Any:
    inherited = _property(function.func, name, default) if isinstance(function, partial) else default
    return getattr(function, name, inherited)
