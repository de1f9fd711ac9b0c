"""Discrete AdaBoost (Freund and Schapire) over weak learners that threshold one projection of a row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils import check_array, gen_batches

from repro.boosting.base import BinaryRanker, Matrix, require_both_classes
from repro.errors import ReproError

FirstWeights = Literal["uniform", "balanced"]

TIE = 1e-11
"""Rules whose edges differ by less count as equal and the first wins, so rounding never picks a rule."""
_LEAST_WEIGHT = 1e-200  # A weight that underflowed to zero could never grow back.
_LEAST_ERROR = 1e-10  # Keeps the weight of a perfect rule finite.
_BATCH_ROWS = 4096
_SPREAD_ROWS = 128


@dataclass(frozen=True)
class Rule:
    """Votes `sign` where a row's projection on `direction` exceeds `threshold`, and `-sign` elsewhere."""

    direction: Any
    threshold: float
    sign: int


WeakLearner = Callable[[np.ndarray], tuple[Rule, np.ndarray]]
"""From weights that sum to 1, to the best rule and which training rows lie above its threshold."""


class AdaBoost(BinaryRanker):
    """The boosting loop. A subclass supplies the weak learner and the projection that its rules threshold.

    Args:
        n_estimators: The most rounds. Fitting stops early after a perfect rule, or when none beats chance.
        first_weights: "uniform" starts all rows with the same weight, and "balanced" both classes.

    Attributes:
        directions_, thresholds_, signs_: Each round's `Rule`.
        estimator_errors_: Each round's weighted error e.
        estimator_weights_: Each round's weight in the vote, log((1 - e) / e) / 2.
    """

    directions_: np.ndarray
    thresholds_: np.ndarray
    signs_: np.ndarray
    estimator_errors_: np.ndarray
    estimator_weights_: np.ndarray

    def __init__(self, n_estimators: int = 500, first_weights: FirstWeights = "uniform"):
        self.n_estimators = n_estimators
        self.first_weights = first_weights

    def _weak_learner(self, rows: Matrix, positive: np.ndarray) -> WeakLearner:
        raise NotImplementedError

    def _project(self, rows: Matrix, directions: np.ndarray) -> np.ndarray:
        """Shape (rows, directions)."""
        raise NotImplementedError

    def _rules_to_grade(self, rows: Matrix, positive: np.ndarray) -> tuple[np.ndarray, ...]:
        """Directions, thresholds and signed weights of the rules behind `graded_decision_function`."""
        return self.directions_, self.thresholds_, self.signs_ * self.estimator_weights_

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Boost on the rows of `X`, dense or sparse; `y` holds two classes."""
        if not isinstance(self.n_estimators, Integral) or self.n_estimators < 1:
            raise ReproError(f"n_estimators must be a whole number from 1 up, not {self.n_estimators!r}.")
        rows, positive = self._training_rows(X, y)
        weights = self._start_weights(positive, sample_weight)
        if not weights.all():  # A row without weight must not even offer a threshold.
            kept = np.flatnonzero(weights)
            rows, positive, weights = rows[kept], positive[kept], weights[kept]

        best_rule = self._weak_learner(rows, positive)
        rules: list[Rule] = []
        errors: list[float] = []
        alphas: list[float] = []
        for _ in range(self.n_estimators):
            rule, above = best_rule(weights)
            wrong = above != (positive if rule.sign > 0 else ~positive)
            # Not as dot products, after which BLAS's threads would spin on the cores that FBoost needs.
            wrong_total, right_total = (weights * wrong).sum(), (weights * ~wrong).sum()
            error = wrong_total / (wrong_total + right_total)
            if error > 0.5 - TIE:  # The weights stay as they are, so every later round would repeat this one.
                break
            rules.append(rule)
            errors.append(error)
            alphas.append(0.5 * np.log((1 - error) / (error or _LEAST_ERROR)))
            if error == 0:
                alphas[-1] = sum(alphas)  # In theory infinite: it must outvote all earlier rules.
                break
            # Times exp(+-alpha), then normalised: the wrong rows now hold half of the weight.
            factors = np.array([0.5 / right_total, 0.5 / wrong_total])
            weights = np.maximum(weights * factors.take(wrong), _LEAST_WEIGHT)

        self.directions_ = np.array([rule.direction for rule in rules])
        self.thresholds_ = np.array([rule.threshold for rule in rules])
        self.signs_ = np.array([rule.sign for rule in rules])
        self.estimator_errors_ = np.array(errors)
        self.estimator_weights_ = np.array(alphas)
        self._fit_grading(rows, positive)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The weighted vote of all rounds, by which Howe ranks."""
        rows = self._new_rows(X)
        scores = np.zeros(rows.shape[0])
        for batch in gen_batches(len(scores), _BATCH_ROWS):
            # Adding in order of round gives equal votes exactly equal scores, which a matrix product may not.
            for alpha, votes in zip(self.estimator_weights_, self._votes(rows[batch]), strict=True):
                scores[batch] += alpha * votes
        return scores

    def staged_decision_function(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """The weighted vote after each round."""
        rows = self._new_rows(X)
        all_votes = np.hstack([self._votes(rows[batch]) for batch in gen_batches(rows.shape[0], _BATCH_ROWS)])
        scores = np.zeros(rows.shape[0])
        for alpha, votes in zip(self.estimator_weights_, all_votes, strict=True):
            scores = scores + alpha * votes
            yield scores

    def staged_sample_weights(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Iterator[np.ndarray]:
        """Given the arguments of `fit`, the rows' weights before the first round and after each."""
        positive = np.asarray(y) == self.classes_[1]
        start = self._start_weights(positive, sample_weight)
        yield start
        log_start = np.log(start, where=start > 0, out=np.full(len(start), -np.inf))
        for scores in self.staged_decision_function(X):
            yield softmax(log_start - np.where(positive, scores, -scores))

    def graded_decision_function(self, X: ArrayLike) -> np.ndarray:
        """A score in [-1, 1] that still ranks when a single rule separates all the labels.

        Each rule votes z / sqrt(1 + z^2) in place of +-1. Here z is the signed distance past its threshold,
        in units of the training rows' mean distance from it. This is our addition to Howe's method.
        """
        rows = self._new_rows(X)
        scores = np.zeros(rows.shape[0])
        directions, thresholds, spreads, shares = self._grading
        if len(shares):
            for batch in gen_batches(len(scores), _BATCH_ROWS):
                distance = self._project(rows[batch], directions) - thresholds
                scores[batch] = (distance / np.hypot(distance, spreads) * shares).sum(axis=1)
        return scores

    def _fit_grading(self, rows: Matrix, positive: np.ndarray) -> None:
        directions, thresholds, alphas = self._rules_to_grade(rows, positive)
        ranks = np.isfinite(thresholds)  # A constant vote moves every row alike.
        if not ranks.all():
            directions, thresholds, alphas = directions[ranks], thresholds[ranks], alphas[ranks]
        spreads = np.empty(0)
        if len(alphas):
            sample = rows[:: -(-len(positive) // _SPREAD_ROWS)]
            spreads = np.abs(self._project(sample, directions) - thresholds).mean(axis=0)
        self._grading = directions, thresholds, np.maximum(spreads, 1e-300), alphas / np.abs(alphas).sum()

    def _votes(self, rows: Matrix) -> np.ndarray:
        """+-1, shape (rounds, rows)."""
        if not len(self.thresholds_):
            return np.empty((0, rows.shape[0]), np.int8)
        above = self._project(rows, self.directions_) > self.thresholds_
        return np.ascontiguousarray((above == (self.signs_ > 0)).T).view(np.int8) * 2 - 1

    def _start_weights(self, positive: np.ndarray, sample_weight: ArrayLike | None) -> np.ndarray:
        if self.first_weights not in ("uniform", "balanced"):
            raise ReproError(f"first_weights must be 'uniform' or 'balanced', not {self.first_weights!r}.")
        weights = np.ones(len(positive))
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
            if weights.shape != positive.shape or weights.min() < 0 or not weights.any():
                raise ReproError("sample_weight needs one weight a row, none negative and not all zero.")
            require_both_classes(positive[weights > 0])
        if self.first_weights == "balanced":
            weights = weights / np.where(positive, weights[positive].sum(), weights[~positive].sum())
        return weights / weights.sum()


def midpoint(low: float, high: float) -> float:
    """A threshold with low <= threshold < high, also where no number lies between the two."""
    middle = float(low) / 2 + float(high) / 2
    return middle if low <= np.float64(middle) < high else float(low)
