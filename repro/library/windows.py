"""Which windows are open, so that undo leaves their steps alone. Each holds a lock, which ends with it."""

import re
import weakref
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from repro.library.log import new_id
from repro.library.names import searches_dir


class Window:
    """One browser tab, widget or `PhotoSearch`. A tab that is reloaded gives the id that it had."""

    def __init__(self, former: str = "") -> None:
        resumed = _is_id(former) and not is_open(former)
        self.id = former if resumed else new_id()
        self._release: weakref.finalize | None = None
        if resumed:
            self.claim()

    def claim(self) -> str:
        """Count as open from now on, and return the id for a step."""
        if self._release is None:
            lock = FileLock(_file(self.id), thread_local=False, blocking=False)
            with suppress(Timeout):  # Another window is looking at it just now. The next step claims it.
                lock.acquire()
                self._release = weakref.finalize(self, _let_go, lock)
        return self.id

    def close(self) -> None:
        """Leave this window's steps to be undone by later ones."""
        if self._release:
            self._release()
            self._release = None


def is_open(id_: str) -> bool:
    """Whether the window that took a step is still open, in any process."""
    if not (_is_id(id_) and _file(id_).exists()):
        return False
    lock = FileLock(_file(id_), blocking=False)
    try:
        lock.acquire()
    except Timeout, PermissionError:
        return True
    _let_go(lock)
    return False


def _is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{16}", text))  # It becomes a file name, and comes from a log or a page.


def _file(id_: str) -> Path:
    return searches_dir() / ".windows" / id_


def _let_go(lock: FileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
