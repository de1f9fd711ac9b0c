"""Gaussian-process regression on labels of +1 and -1, updated exactly, one label at a time."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from repro.feedback._loops import accumulate, substitute
from repro.feedback.cholesky import Kernel, LabelFactor
from repro.feedback.evidence import Change, Evidence, Example
from repro.feedback.parts import in_parts

KEPT_CELLS = 2**27
LABELS_OF_A_LARGE_POOL = 256
SURPRISE = 1.4  # An error this large means that the model was confidently on the other side.
MOVED = 0.4  # A settled row that a surprise moves this far takes part in the update again.
_WAKE_STEP = 8192  # rows at a time
_AHEAD = 16  # A pass over the kept columns takes as long for so many labels as for one.
_CHECKPOINTS = 8
_CHANGES = 32  # So many changed answers are applied one by one. Then all are taken in anew, as first answers.


class _Checkpoint(NamedTuple):
    """The process just after anything but a plain label has changed it."""

    labels: int
    changes: int
    valid_from: int  # the fewest labels at which an undo can return to here
    active: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


class GaussianProcess:
    """The posterior `mean` and `variance` at every row. Niu's Eq. 2 approximates this update.

    Label j, with u = cov(., j) / sqrt(v_j + noise) and the standardized residual s = (y_j - m_j) /
    sqrt(v_j + noise), gives m += s u and v -= u^2. Each u is kept, so a label costs one kernel column and
    an undo costs none. A changed answer alters no u, and so costs none either.

    When the kept columns would pass their room, the half of the rows that is surest of its side
    *settles*: it keeps its values and leaves the update. The `active` rows stay exact. A label that
    contradicts the model *wakes* the settled rows near it, which are brought up to date.
    """

    def __init__(
        self, kernel: Kernel, noise: float, prior_mean: float, prior_shift: np.ndarray | None = None
    ):
        self.kernel, self.noise, self.factor = kernel, noise, LabelFactor(kernel, noise)
        self._prior_mean = prior_mean
        self._prior = np.full(len(kernel), prior_mean, kernel.dtype)
        if prior_shift is not None:
            self._prior += prior_shift
        self._store = np.empty(0, kernel.dtype)
        # Each round reads all of the store, so only a pool that needs the whole room gets more than half.
        self._room = min(max(LABELS_OF_A_LARGE_POOL * len(kernel), KEPT_CELLS // 2), KEPT_CELLS)
        self._restart()

    def given(self, evidence: Evidence, changes: tuple[Change, ...] = ()) -> GaussianProcess:
        """Move to the posterior for `evidence`, reusing the steps that it shares with the present one.

        Settling depends on the labels of the moment, so the `changes` are applied where they were made.
        """
        changes = changes[len(changes) - len(changes) % _CHANGES :]
        if evidence is self.factor.evidence and changes == self._changes:
            return self
        try:
            self._back_to_shared(evidence, changes)
            for change in changes[len(self._changes) :]:
                self._take_in(evidence.reversed_at(changes[len(self._changes) :])[: change.labels])
                self._reverse(change)
            self._take_in(evidence)
        except BaseException:  # After Ctrl+C in a notebook the search lives on, and must not be half updated.
            self._restart()
            raise
        return self

    def corrected_mean(self, corrections: np.ndarray) -> np.ndarray:
        """The mean, had `corrections` been added to the first labels. Settled rows stay as they are."""
        mean = self.mean.copy()
        if corrections.any():
            mean[self.active] += self.factor.standardized(corrections).astype(mean.dtype) @ self._columns(
                self._done
            )
        return mean

    def mean_at(self, X: Any, corrections: np.ndarray) -> np.ndarray:
        """The same at rows from outside the pool."""
        if not self._done:
            return np.full(X.shape[0], self._prior_mean)
        return self._prior_mean + self.kernel.expansion(
            self.factor.evidence.items, self.factor.dual_weights(corrections), X
        )

    def covariance(self, rows: Sequence[int], prior: np.ndarray | None = None) -> np.ndarray:
        """The posterior covariance among a few rows. `prior` is the kernel among them, if that is at hand."""
        slots = self._slot[rows]
        explained = self._columns(self._done)[:, slots]
        if (settled := slots < 0).any():
            explained[:, settled] = self._columns_at(np.array(rows)[settled], self._done)
        return (self.kernel.between(rows, rows) if prior is None else prior) - explained.T @ explained

    def sureness(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """How many deviations each row's label is expected to lie from the boundary."""
        return np.abs(self.mean[rows]) / np.sqrt(self.variance[rows] + self.noise)

    def _take_in(self, evidence: Evidence) -> None:
        new = evidence[len(self.factor.evidence) :]
        priors = [self._prior_mean if isinstance(i, Example) else self._prior[i] for i in new.items]
        self.factor.extend(evidence, new.signs - np.array(priors, float))
        while self._done < len(evidence):
            if self._done >= self._room // len(self.active):
                self._settle()
            stop = min(len(evidence), self._room // len(self.active))
            surprise = self._first_surprise(stop)
            until = stop if surprise is None else surprise + 1
            self._advance(until, self._ready if until <= self._ready else min(until + _AHEAD, stop))
            if surprise is not None:
                self._wake(surprise)

    def _reverse(self, change: Change) -> None:
        gain = self.factor.reverse(change)[change.position :].astype(self.mean.dtype)
        self.mean[self.active] += gain @ self._columns(self._done)[change.position :]
        self._changes += (change,)
        self._mark()
        self._wake(change.position)

    def _restart(self) -> None:
        self.factor.truncate(0)
        self._done = self._ready = 0  # the labels that are in the mean, and those whose columns are kept
        self._changes: tuple[Change, ...] = ()
        self._checkpoints: deque[_Checkpoint] = deque(maxlen=_CHECKPOINTS)
        self.mean, self.variance = self._prior.copy(), np.ones_like(self._prior)
        self._activate(np.arange(len(self.kernel)))
        self._mark()

    def _activate(self, rows: np.ndarray) -> None:
        self.active, self._slot = rows, np.full(len(self.kernel), -1, np.int32)
        self._slot[rows] = np.arange(len(rows))

    def _mark(self, ahead: int = 0) -> None:
        moment = self._done, len(self._changes)
        if self._checkpoints and self._checkpoints[-1][:2] == moment:  # A change, and then its waking.
            self._checkpoints.pop()
        values = self.active, self.mean.copy(), self.variance.copy()
        self._checkpoints.append(_Checkpoint(*moment, self._done + ahead, *values))

    def _back_to_shared(self, evidence: Evidence, changes: tuple[Change, ...]) -> None:
        """Return to the last moment that the new history has in common with the present one."""
        ours = self._changes
        shared = next(n for n in range(len(ours), -1, -1) if ours[:n] == changes[:n])
        for change in ours[shared:]:
            self.factor.reverse(change)
        self._changes = ours[:shared]
        count = (evidence.reversed_at(changes[shared:]) if changes else evidence).shared_with(
            self.factor.evidence
        )
        count = min([count, *(change.labels for change in ours[shared:] + changes[shared:])])
        if count == self._done and shared == len(ours):
            return
        while self._checkpoints and (
            (last := self._checkpoints[-1]).valid_from > count or last.changes > shared
        ):
            self._checkpoints.pop()
        if not self._checkpoints:
            self._restart()
            return
        if last.changes < shared:  # A label before one of the changes differs, so those come again too.
            for change in ours[last.changes : shared]:
                self.factor.reverse(change)
            count, self._changes = min(count, ours[last.changes].labels), ours[: last.changes]
        self.factor.truncate(count)
        self._restore(last, count)

    def _restore(self, checkpoint: _Checkpoint, count: int) -> None:
        """Adding the kept columns again gives the very bits of the earlier state; subtracting would not."""
        self._done = self._ready = count
        slots = np.flatnonzero(checkpoint.active != self.active)
        self._activate(checkpoint.active)
        self._fill(slots)
        self.mean, self.variance = checkpoint.mean.copy(), checkpoint.variance.copy()
        columns, first = self._columns(count), checkpoint.labels
        self._in_parts(lambda slots, rows: self._add(columns, first, slots.start, rows), count - first)

    def _advance(self, until: int, ready: int) -> None:
        """Take in the labels before `until`, and have the columns of those before `ready`."""
        if ready * len(self.active) > len(self._store):
            kept, size = self._columns(self._ready).ravel(), max(256, 2 * ready) * len(self.active)
            # Pages cost memory only once written, so a large store goes straight to its limit.
            self._store = np.empty(self._room if size > self._room // 4 else size, kept.dtype)
            self._store[: len(kept)] = kept
        columns, items = self._columns(ready), self.factor.evidence.items[self._ready : ready]

        def update(slots: slice, rows: np.ndarray | slice) -> None:
            for i in range(0, len(items), 64):
                columns[self._ready + i :][:64, slots] = self.kernel.to_rows(items[i : i + 64], rows)
            substitute(columns, self.factor.room, self._ready, slots.start, slots.stop)  # Now they are the u.
            self._add(columns[:until], self._done, slots.start, rows)

        self._in_parts(update, ready - self._done)
        self._done, self._ready = until, ready

    def _add(self, columns: np.ndarray, first: int, begin: int, rows: np.ndarray | slice) -> None:
        mean, variance = self.mean[rows], self.variance[rows]
        accumulate(columns, self.factor.standardized_residuals, first, begin, mean, variance)
        self.mean[rows], self.variance[rows] = mean, np.maximum(variance, 0)

    def _settle(self) -> None:
        staying = _least(self.sureness(self.active), len(self.active) // 2)
        before = self._columns(self._done)
        self._activate(self.active[staying])
        self._checkpoints.clear()
        self._mark(ahead=1)  # Rows settle only when the next label needs the room.
        for old, new in zip(before, self._columns(self._done), strict=True):
            new[:] = old[staying]  # In place: a second store would double the peak.

    def _first_surprise(self, stop: int) -> int | None:
        """The first label before `stop` that settled rows may have to hear of."""
        if len(self.active) < len(self.kernel):
            evidence, errors = (
                self.factor.evidence,
                self.factor.standardized_residuals * self.factor.L.diagonal(),
            )
            for j in range(self._done, stop):
                item = evidence.items[j]
                settled = not isinstance(item, Example) and self._slot[item] < 0
                if abs(errors[j]) > SURPRISE or (settled and (self.mean[item] > 0) != evidence.relevant[j]):  # type: ignore[index]
                    return j
        return None

    def _wake(self, label: int) -> None:
        """Update the settled means on the other side of a label, nearest first, as far as they are moved."""
        item, side = self.factor.evidence.items[label], self.factor.evidence.signs[label]
        rows = np.flatnonzero((self._slot < 0) & (side * self.mean < 0))
        if not len(rows):
            return
        distances = (2**15 * (1 - self.kernel.to_rows([item], rows)[0]).clip(0)).astype(np.uint16)
        rows = rows[np.argsort(distances, kind="stable")]  # Short whole numbers sort in linear time.
        size, moved = max(1, min(len(self.active) // 8, _WAKE_STEP)), []
        for start in range(0, len(rows), size):
            woken = rows[start : start + size]
            before = self.mean[woken]
            self._renew_means(woken)
            moved.append(woken[side * (self.mean[woken] - before) > MOVED])
            if len(moved[-1]) < size / 4:
                break
        self._swap_in(np.concatenate(moved)[: len(self.active) // 2])

    def _renew_means(self, rows: np.ndarray) -> None:
        """From the dual weights. That costs a row one term a label, where its variance costs their square."""
        items = self.factor.evidence.items[: self._done]
        weights = self.factor.dual_weights(count=self._done).astype(self.mean.dtype)[:, None]

        def renew(part: slice) -> None:
            terms = weights * self.kernel.to_rows(items, rows[part])
            self.mean[rows[part]] = self._prior[rows[part]] + terms.sum(axis=0)

        in_parts(renew, len(rows), len(items))

    def _swap_in(self, rows: np.ndarray) -> None:
        """Make these rows active, in place of the surest ones."""
        active, slots = self.active.copy(), _least(-self.sureness(self.active), len(rows))
        active[slots] = rows = np.sort(rows)
        self.mean[rows], self.variance[rows] = self._prior[rows], 1
        self._activate(active)
        self._fill(slots, lambda columns, rows: self._add(columns[: self._done], 0, 0, rows))
        self._mark()

    def _fill(
        self, slots: np.ndarray, use: Callable[[np.ndarray, np.ndarray], None] = lambda *_: None
    ) -> None:
        """Compute the kept columns in slots that have new rows, and pass each part on with its rows."""

        def fill(part: slice) -> None:
            rows = self.active[slots[part]]
            use(columns := self._columns_at(rows, self._ready), rows)
            for kept, column in zip(self._columns(self._ready), columns, strict=True):
                kept[slots[part]] = column

        in_parts(fill, len(slots), self._ready)

    def _columns(self, count: int) -> np.ndarray:
        return self._store[: count * len(self.active)].reshape(count, len(self.active))

    def _columns_at(self, rows: np.ndarray, count: int) -> np.ndarray:
        """The first labels' u at any rows, from nothing."""
        columns = self.kernel.to_rows(self.factor.evidence.items[:count], rows)
        substitute(columns, self.factor.room, 0, 0, len(rows))
        return columns

    def _in_parts(self, work: Callable[[slice, np.ndarray | slice], None], labels: int) -> None:
        """Call `work(slots, rows)` for all active rows. Until rows settle, a slice of them spares a copy."""
        whole = len(self.active) == len(self.kernel)
        in_parts(lambda slots: work(slots, slots if whole else self.active[slots]), len(self.active), labels)


def _least(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` smallest values, in rising order of place."""
    return np.sort(np.argpartition(values, min(count, len(values) - 1))[:count])
