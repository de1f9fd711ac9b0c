"""Keep the model of a large search in the cache, since fitting it again takes many seconds.

A model goes on from whatever it shares with the answers, so an old snapshot is only slower, never wrong.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

from repro import storage
from repro.features.extraction import Index
from repro.feedback import Pool
from repro.feedback.evidence import Item
from repro.feedback.rankers.exact import posterior
from repro.feedback.state import State
from repro.fingerprint import fingerprint
from repro.sources import code_version

LEAST_ROWS = 20_000
LABELS_BETWEEN = 256
LABELS_AT_CLOSING = 16  # Fewer are taken in sooner than a snapshot is written.
FILES_KEPT = 4  # At 100,000 pictures, each has up to about 400 MB.


def pool_of(index: Index) -> Pool:
    """The matrix, with its kernel prepared."""
    pool = Pool(index.matrix)
    if file := _file(index):
        if kernel := storage.load(file, outside=[pool.matrix]):
            pool.manifold = kernel
        else:
            _save(file, pool.manifold, pool.matrix)
    return pool


def keep_up(index: Index, state: State, is_closing: bool = False) -> None:
    """Start the state's model from its snapshot, if it has not started yet. Renew an outdated one."""
    if len(state.evidence) < LABELS_BETWEEN:
        return
    first = [item if isinstance(item, int) else item.values for item in state.evidence.items[:16]]
    if not (file := _file(index, first, state.prior and state.prior.values)):
        return
    kernel = state.pool.manifold

    def restore() -> list[Item]:
        """Returns the items that the snapshot has seen."""
        if posterior in state.memory or not (process := storage.load(file, outside=[kernel])):
            return []
        state.remember(posterior, state.prior, lambda: process)
        return list(process.factor.evidence.items)

    saved, items = state.remember(keep_up, file, restore), state.evidence.items
    # It may also be ahead: after many undos, or if another search began with the same answers.
    lag = max(len(items), len(saved)) - shared_length(items, saved)
    if lag >= (LABELS_AT_CLOSING if is_closing else LABELS_BETWEEN):
        _save(file, posterior(state), kernel)
        saved[:] = items


def shared_length(some: Sequence, others: Sequence) -> int:
    """How many entries at the start are the same in both."""
    return sum(takewhile(bool, map(eq, some, others, strict=False)))


def _file(index: Index, *more: Any) -> Path | None:
    if index.key is None or index.matrix.shape[0] < LEAST_ROWS:
        return None
    return storage.cache_dir() / "models" / f"{fingerprint((index.key, code_version(__name__).digest, more))}"


def _save(file: Path, value: Any, outside: Any) -> None:
    with suppress(OSError):  # A full disk must not stop a search that needs no snapshot.
        storage.make_room(file.parent, FILES_KEPT)
        storage.save(file, value, outside=[outside])
