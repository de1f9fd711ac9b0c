"""A search: the one object behind the experiments, the widget and the command line."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from repro.errors import ReproError, blamed, look_up, whole_number
from repro.feedback.evidence import (
    Answer,
    Evidence,
    Example,
    Point,
    Prior,
    changes_to,
    points_in_force,
    repeated_labels,
)
from repro.feedback.matrix import checked, dense
from repro.feedback.pool import Pool
from repro.feedback.rankers import as_ranker, exact
from repro.feedback.regions import checked_point, has_regions
from repro.feedback.samplers import as_sampler
from repro.feedback.samplers.exact import collect, varied
from repro.feedback.state import Sampler, State, name_of, ranker_of

GOALS = {
    "teach": "ask what improves the ranking most",
    "collect": "show what is likeliest to be relevant",
}
SECOND_LOOKS = 4  # at a time
MOST_LABELS = 20_000  # Their covariance takes 3 GB.


class Search:
    """Rank the rows of a feature matrix by what a user says about a few, and choose what to ask next.

    A search is a function of its settings and its answers. Row numbers never shift, reading changes
    nothing, and the same answers give the same state however they were reached.

    Args:
        X: One row per picture: dense, sparse, or records with regions. Or a `Pool`, to share its
            preparation among searches.
        sampler: A function of a `State` and a count that returns rows, or a name in `SAMPLERS`.
        ranker: A scikit-learn estimator, a function of a `State` that returns scores, or a name in
            `RANKERS`. By default the sampler's own.
        goal: "teach" asks the sampler; "collect" shows the ranker's best rows.
        batch_size: The papers' samplers see a refitted SVM only after this many labels.
        random_state: Seeds the random picks.
        sampler_options: Keyword arguments of the sampler, such as `{"c": 1.0}` for "asymmetric".
        held_out: Rows that are ranked but never suggested.

    Examples:
        >>> search = Search([[0, 0], [0, 1], [5, 5], [5, 6]])
        >>> search.label(0, True)
        >>> search.ranking()[:2].tolist()
        [0, 1]
    """

    def __init__(
        self,
        X: Any,
        sampler: str | Sampler = "exact",
        ranker: Any = None,
        goal: str = "teach",
        batch_size: int = 10,
        random_state: int = 0,
        sampler_options: Mapping[str, Any] | None = None,
        held_out: Iterable[int] | np.ndarray = (),
    ) -> None:
        sampler = as_sampler(sampler, sampler_options)
        look_up(GOALS, goal, "goal")
        self._sampler = collect if goal == "collect" else sampler
        self._ranker = as_ranker(ranker_of(sampler) if ranker is None else ranker)
        self._batch_size = whole_number("batch_size", batch_size, least=1)
        self._seed = whole_number("random_state", random_state or 0)
        self.pool = X if isinstance(X, Pool) else Pool(X)
        self._askable = np.ones(len(self.pool), bool)
        self._askable[self._rows(held_out)] = False
        self._history: list[Answer | Prior] = []  # The one record. All else is derived from it.
        self._points: list[Point | None] = []  # for each step of it
        self._memory: dict[Any, Any] = {}
        self._state: State | None = None
        self._lock = threading.RLock()  # Even reading fits models, which two threads must not do at once.

    def label(self, row: int, relevant: bool, point: Any = None) -> None:
        """Say whether a row is relevant. A later answer on the same row replaces this one.

        `point` is where the thing is: (x, y) in fractions of the picture. It helps where rows have regions.
        """
        self._add([Answer(self._row(row), _truth(relevant))], _point(point, relevant))

    def label_many(self, rows: Iterable[int], relevant: Iterable[bool]) -> None:
        """Label several rows: all of them or, on bad input, none. Each is one step for `undo`."""
        rows, relevant = list(rows), list(relevant)
        if len(rows) != len(relevant):
            raise ReproError(f"There are {len(rows)} rows but {len(relevant)} labels.")
        self._add([Answer(self._row(row), _truth(label)) for row, label in zip(rows, relevant, strict=True)])

    def skip(self, row: int) -> None:
        """Do not ask about this row again, and drop its label if it has one."""
        self._add([Answer(self._row(row), None)])

    def add_example(self, vector: Any, relevant: bool = True, point: Any = None) -> None:
        """Label a feature vector from outside the pool."""
        rows = self._like_the_pool(vector) if self.pool.records is not None else None
        example = checked(np.atleast_2d(dense(vector)) if rows is None else rows["whole"], "The example")
        if example.shape != (1, self.pool.matrix.shape[1]):
            raise ReproError(
                f"The example must have the pool's {self.pool.matrix.shape[1]} features, not the shape"
                f" {np.shape(vector)}."
            )
        item = Example(example[0].astype(np.float64), None if rows is None else rows.copy()[0])
        self._add([Answer(item, _truth(relevant))], _point(point, relevant))

    def add_prior(self, scores: Any) -> None:
        """Start from a rough score per row, such as its similarity to some words. The latest one counts."""
        self._add([Prior(_rough_scores(scores, len(self.pool)))])

    def undo(self, steps: int = 1) -> None:
        """Take back the latest labels, skips, examples or priors, as far as there are any."""
        with self._lock:
            del self._history[max(0, len(self._history) - whole_number("steps", steps)) :]
            del self._points[len(self._history) :]
            self._state = None

    def suggest(self, count: int = 1) -> list[int]:
        """Distinct rows without an answer; fewer than `count` only when no more are left."""
        with self._lock:
            state = self.state
            count = min(whole_number("count", count), int(np.count_nonzero(state.available)))
            if not count:
                return []
            sampler = self._sampler if any(state.evidence.relevant) or state.prior is not None else varied
            # A state of its own, which the sampler may scribble on.
            with blamed(f"the sampler {name_of(sampler)}, which gets a state and a count"):
                picks = sampler(replace(state, available=state.available.copy()), count)
            return self._checked_picks(picks, count, name_of(sampler))

    def doubtful(self, count: int = SECOND_LOOKS) -> list[int]:
        """Up to `count` labelled rows that the other labels speak against, with the likeliest slip first.

        Label such a row again, either way. One that is confirmed is believed from then on, and none is
        offered after its third label.
        """
        with self._lock:
            return exact.doubtful(self.state)[: whole_number("count", count)]

    @property
    def scores(self) -> np.ndarray:
        """One per row, from every label so far; higher is more relevant."""
        with self._lock:
            return self._checked_scores(self.state.fitted(self._ranker), len(self.pool))

    @property
    def probabilities(self) -> np.ndarray:
        """The model's chance that each row is relevant, in the order of `scores`.

        Only `exact` is calibrated, so any other ranker hands out the same chances in its own order.
        """
        with self._lock:
            if self._ranker is exact.exact:
                return self.state.fitted(exact.probabilities).copy()
            return self._chances_by_rank(self.scores)

    @property
    def unseen_relevant(self) -> float:
        """The expected number of relevant rows that have no label yet."""
        with self._lock:
            return float(np.delete(self.probabilities, list(self.labels)).sum())

    def decision_function(self, X: Any, prior: Any = None) -> np.ndarray:
        """Scores for rows from outside the pool, on the scale of `scores`. No row affects another's.

        A search that was given a prior needs one for these rows too.
        """
        with self._lock:
            rows, *more = self._outside(X, prior)
            if has_regions(rows) and getattr(self._ranker, "func", self._ranker) is not exact.exact:
                rows = rows["whole"]
            return self._checked_scores(self._ranker(self.state, rows, *more), rows.shape[0])

    def predict_proba(self, X: Any, prior: Any = None) -> np.ndarray:
        """Like `decision_function`, but the chances of not relevant and of relevant, as two columns."""
        with self._lock:
            if self._ranker is exact.exact:
                chances = exact.probabilities(self.state, *self._outside(X, prior))
            else:
                chances = self._chances_by_rank(self.decision_function(X, prior))
        return np.column_stack([1 - chances, chances])

    def matching_regions(self, rows: Iterable[int]) -> np.ndarray | None:
        """For each row, a 24 x 24 map of its picture that is True on the region that matches best.

        None if the rows have no regions, or nothing is relevant yet.
        """
        with self._lock:
            model, records = self.state.fitted(exact.region_model), self.pool.records
            return None if model is None or records is None else model.matches(records[self._rows(rows)])

    def ranking(self) -> np.ndarray:
        """Every row, best first: confirmed ones, then the rest by score, then rejected ones."""
        with self._lock:
            verdicts, labels = np.zeros(len(self.pool), np.int8), self.labels
            verdicts[list(labels)] = np.where(list(labels.values()), 1, -1)
            return np.lexsort((-self.scores, -verdicts))

    @property
    def answers(self) -> list[Answer]:
        """Every label, skip and example so far, in order."""
        return [step for step in self._history if isinstance(step, Answer)]

    @property
    def labels(self) -> dict[int, bool]:
        """The label in force for each labelled row."""
        return self.state.evidence.labels

    @property
    def state(self) -> State:
        """What rankers and samplers see."""
        with self._lock:
            if self._state is None:
                answers, available = self.answers, self._askable.copy()
                available[[item for item, _ in answers if isinstance(item, int)]] = False
                prior = next((step for step in reversed(self._history) if isinstance(step, Prior)), None)
                evidence, repeated = Evidence.of(answers), repeated_labels(answers)
                pointed = zip(self._history, self._points, strict=True) if any(self._points) else ()
                self._state = State(
                    self.pool,
                    evidence,
                    prior,
                    available,
                    self._batch_size,
                    self._seed,
                    self._ranker,
                    self._memory,
                    repeated=repeated,
                    points=points_in_force((step, at) for step, at in pointed if isinstance(step, Answer)),
                    changes=changes_to(evidence, answers) if repeated else (),
                )
            return self._state

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_state": None, "_memory": {}}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields, _lock=threading.RLock())

    def _add(self, steps: list[Any], point: Point | None = None) -> None:
        with self._lock:
            if len(self._history) + len(steps) > MOST_LABELS:
                answers = (step for step in self._history + steps if isinstance(step, Answer))
                check_label_count(len(Evidence.of(answers)))
            self._history += steps
            self._points += [point] * len(steps)
            self._state = None

    def _row(self, row: Any) -> int:
        if whole_number("A row", row) >= len(self.pool):
            raise ReproError(f"There is no row {row}: the pool has {len(self.pool)}.")
        return int(row)

    def _rows(self, rows: Iterable[int] | np.ndarray) -> np.ndarray | list[int]:
        if isinstance(rows, np.ndarray) and rows.dtype.kind in "iu" and len(rows):
            self._row(rows.min()), self._row(rows.max())
            return rows
        if not isinstance(rows, Iterable):
            raise ReproError(f"Give a list of rows, not {rows!r}.")
        return [self._row(row) for row in rows]

    def _outside(self, X: Any, prior: Any) -> list[Any]:
        records = None if self.pool.records is None else self._like_the_pool(X)
        rows, matrix = checked(X if records is None else records["whole"], "X"), self.pool.matrix
        if rows.shape[1] != matrix.shape[1]:
            raise ReproError(f"X must have the pool's {matrix.shape[1]} features, not {rows.shape[1]}.")
        rows = sparse.csr_array(rows) if sparse.issparse(matrix) else dense(rows)
        rows = rows if records is None else records
        if self.state.prior is None:
            return [rows]
        if prior is None or self._ranker is not exact.exact:
            raise ReproError(
                "A search with a prior scores other rows only by the exact ranker, given theirs."
            )
        return [rows, self.state.prior.scaled(_rough_scores(prior, rows.shape[0]))]

    def _like_the_pool(self, records: Any) -> np.ndarray:
        if getattr(records, "dtype", None) != self.pool.features.dtype or np.ndim(records) > 1:
            raise ReproError(
                "The pool has regions, so rows from outside it must be records of the same kind."
            )
        return np.atleast_1d(records)

    def _chances_by_rank(self, scores: np.ndarray) -> np.ndarray:
        places = np.minimum(np.searchsorted(np.sort(self.scores), scores), len(self.pool) - 1)
        return np.sort(self.state.fitted(exact.probabilities))[places]

    def _checked_scores(self, scores: Any, count: int) -> np.ndarray:
        scores = np.array(scores, np.float64)
        if scores.shape != (count,) or np.isnan(scores).any():
            problem = "NaN" if scores.shape == (count,) else f"the shape {scores.shape}"
            raise ReproError(f"The ranker {name_of(self._ranker)} must return {count} scores, not {problem}.")
        return scores

    def _checked_picks(self, picks: Any, count: int, name: str) -> list[int]:
        try:
            if not isinstance(picks, Iterable):
                raise ReproError(f"It must return a list of rows, not {picks!r}.")
            rows: dict[int, None] = {}
            for row in map(self._row, picks):
                if row in rows:
                    raise ReproError(f"It picked row {row} twice.")
                if not self.state.available[row]:
                    raise ReproError(
                        f"Row {row} is {'already answered' if self._askable[row] else 'held out'}."
                    )
                rows[row] = None
            if len(rows) != count:
                raise ReproError(f"It returned {len(rows)} rows when asked for {count}.")
        except ReproError as error:
            raise ReproError(f"Bad picks from the sampler {name}. {error}") from None
        return list(rows)


def check_label_count(count: int) -> None:
    """Refuse more labels than a search can hold."""
    if count > MOST_LABELS:
        raise ReproError(f"A search takes at most {MOST_LABELS:,} labels, not {count:,}.")


def _rough_scores(scores: Any, count: int) -> np.ndarray:
    if np.shape(scores) != (count,):
        raise ReproError(f"A prior needs {count} scores, not the shape {np.shape(scores)}.")
    return checked(np.reshape(scores, (-1, 1)), "The prior")[:, 0]


def _point(point: Any, relevant: bool) -> Point | None:
    if point is not None and not relevant:
        raise ReproError("A point says where the thing is, so only a relevant picture can have one.")
    return None if point is None else checked_point(point)


def _truth(label: Any) -> bool:
    # bool("no") and bool(-1) are both True, which would silently teach the opposite.
    if not isinstance(label, Real | np.bool_) or label not in (0, 1):
        raise ReproError(f"A label must be True or False, not {label!r}.")
    return bool(label)
