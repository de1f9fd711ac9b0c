"""A search: the one object behind the experiments, the widget and the command line."""

import inspect
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from repro.errors import ReproError, look_up
from repro.feedback.evidence import Answer, Evidence
from repro.feedback.matrix import checked, dense
from repro.feedback.pool import Pool
from repro.feedback.rankers import RANKERS, exact
from repro.feedback.samplers import SAMPLERS
from repro.feedback.samplers.exact import collect, varied
from repro.feedback.state import State

GOALS = {
    "teach": "ask what improves the ranking most",
    "collect": "show what is likeliest to be relevant",
}


class Search:
    """Rank the rows of a feature matrix by what a user says about a few, and choose what to ask next.

    A search is a function of its settings and its answers. Row numbers never shift, reading changes
    nothing, and the same answers give the same state however they were reached.

    Args:
        X: One row per picture, dense or sparse; or a `Pool`, to share its preparation among searches.
        sampler: A name in `SAMPLERS`.
        ranker: A name in `RANKERS`; by default the sampler's own.
        goal: "teach" asks the sampler; "collect" shows the ranker's best rows.
        batch_size: The papers' samplers see a refitted SVM only after this many labels.
        random_state: Seeds the random picks.
        sampler_options: Keyword arguments of the sampler, such as `{"c": 1.0}` for "asymmetric".
        held_out: Rows that are ranked but never suggested.

    >>> search = Search([[0, 0], [0, 1], [5, 5], [5, 6]])
    >>> search.label(0, True)
    >>> search.ranking()[:2].tolist()
    [0, 1]
    """

    def __init__(
        self,
        X: Any,
        sampler: str = "exact",
        ranker: str | None = None,
        goal: str = "teach",
        batch_size: int = 10,
        random_state: int = 0,
        sampler_options: Mapping[str, Any] | None = None,
        held_out: Iterable[int] | np.ndarray = (),
    ) -> None:
        pick, own_ranker = look_up(SAMPLERS, sampler, "sampler")
        for option in sampler_options or {}:
            look_up(dict.fromkeys([*inspect.signature(pick).parameters][2:]), option, f"{sampler} option")
        look_up(GOALS, goal, "goal")
        self._pick = collect if goal == "collect" else partial(pick, **(sampler_options or {}))
        self._rank = look_up(RANKERS, ranker or own_ranker, "ranker")
        self._batch_size = _whole("batch_size", batch_size, least=1)
        self._seed = _whole("random_state", random_state or 0)
        self.pool = X if isinstance(X, Pool) else Pool(X)
        self._askable = np.ones(len(self.pool), bool)
        self._askable[[self._row(row) for row in held_out]] = False
        self._steps: list[Answer | bytes] = []  # bytes: a prior
        self._memory: dict[Any, Any] = {}
        self._state: State | None = None

    def label(self, row: int, relevant: bool) -> None:
        """Say whether a row is relevant. A later answer on the same row replaces this one."""
        self.label_many([row], [relevant])

    def label_many(self, rows: Iterable[int], relevant: Iterable[bool]) -> None:
        """Label several rows: all of them or, on bad input, none. Each is one step for `undo`."""
        rows, relevant = list(rows), list(relevant)
        if len(rows) != len(relevant):
            raise ReproError(f"There are {len(rows)} rows but {len(relevant)} labels.")
        self._add([Answer(self._row(row), _truth(label)) for row, label in zip(rows, relevant, strict=True)])

    def skip(self, row: int) -> None:
        """Do not ask about this row again, and drop its label if it has one."""
        self._add([Answer(self._row(row), None)])

    def add_example(self, vector: Any, relevant: bool = True) -> None:
        """Label a feature vector from outside the pool."""
        example = checked(np.atleast_2d(dense(vector)), "The example")
        if example.shape != (1, self.pool.matrix.shape[1]):
            raise ReproError(
                f"The example must have the pool's {self.pool.matrix.shape[1]} features, not the shape"
                f" {np.shape(vector)}."
            )
        self._add([Answer(example.astype(np.float64).tobytes(), _truth(relevant))])

    def add_prior(self, scores: Any) -> None:
        """Start from a rough score per row, such as its similarity to some words. The latest one counts."""
        if np.shape(scores) != (len(self.pool),):
            raise ReproError(f"A prior needs {len(self.pool)} scores, not the shape {np.shape(scores)}.")
        values = checked(np.reshape(scores, (-1, 1)), "The prior")[:, 0]
        # The typical row gets 0 and the best gets 1. Squaring quiets the bulk, which is mostly noise.
        lift = values - np.median(values)
        lift /= lift.max() or np.abs(lift).max() or 1
        self._add([np.where(lift > 0, lift**2 + lift / 20, lift / 20).astype(np.float32).tobytes()])

    def undo(self, steps: int = 1) -> None:
        """Take back the latest labels, skips, examples or priors, as far as there are any."""
        del self._steps[max(0, len(self._steps) - _whole("steps", steps)) :]
        self._state = None

    def suggest(self, count: int = 1) -> list[int]:
        """Distinct rows without an answer; fewer than `count` only when no more are left."""
        state = self.state
        count = min(_whole("count", count), int(np.count_nonzero(state.available)))
        if not count:
            return []
        has_a_lead = any(state.evidence.relevant) or state.prior is not None
        return list((self._pick if has_a_lead else varied)(state, count))

    @property
    def scores(self) -> np.ndarray:
        """One per row, from every label so far; higher is more relevant."""
        return self.state.scores.astype(np.float64)

    @property
    def probabilities(self) -> np.ndarray:
        """The model's chance that each row is relevant, in the order of `scores`.

        Only `exact` is calibrated, so any other ranker hands out the same chances in its own order.
        """
        chances = self.state.fitted(exact.probabilities)
        if self._rank is exact.exact:
            return chances.copy()
        scores = self.state.scores
        return np.sort(chances)[np.searchsorted(np.sort(scores), scores)]

    @property
    def unseen_relevant(self) -> float:
        """The expected number of relevant rows that have no label yet."""
        return float(np.delete(self.probabilities, list(self.labels)).sum())

    def ranking(self) -> np.ndarray:
        """Every row, best first: confirmed ones, then the rest by score, then rejected ones."""
        verdicts, labels = np.zeros(len(self.pool), np.int8), self.labels
        verdicts[list(labels)] = np.where(list(labels.values()), 1, -1)
        return np.lexsort((-self.state.scores, -verdicts))

    @property
    def answers(self) -> list[Answer]:
        """Every label, skip and example so far, in order."""
        return [step for step in self._steps if isinstance(step, Answer)]

    @property
    def labels(self) -> dict[int, bool]:
        """The label in force for each labelled row."""
        evidence = self.state.evidence
        pairs = zip(evidence.items, evidence.relevant, strict=True)
        return {item: relevant for item, relevant in pairs if isinstance(item, int)}

    @property
    def state(self) -> State:
        """What rankers and samplers see."""
        if self._state is None:
            answers, available = self.answers, self._askable.copy()
            available[[item for item, _ in answers if isinstance(item, int)]] = False
            prior = next((step for step in reversed(self._steps) if isinstance(step, bytes)), None)
            settings = (self._batch_size, self._seed, self._rank, self._memory)
            self._state = State(self.pool, Evidence.of(answers), prior, available, *settings)
        return self._state

    def _add(self, steps: Iterable[Answer | bytes]) -> None:
        self._steps += steps
        self._state = None

    def _row(self, row: Any) -> int:
        if _whole("A row", row) >= len(self.pool):
            raise ReproError(f"There is no row {row}: the pool has {len(self.pool)}.")
        return int(row)


def _whole(what: str, value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ReproError(f"{what} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def _truth(label: Any) -> bool:
    # bool("no") and bool(-1) are both True, which would silently teach the opposite.
    if not isinstance(label, Real | np.bool_) or label not in (0, 1):
        raise ReproError(f"A label must be True or False, not {label!r}.")
    return bool(label)
