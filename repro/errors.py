"""The error that users see."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import Any


class ReproError(ValueError):
    """Bad input or a missing resource. The message names the cause, and the command prints it as it is."""


def worded(error: BaseException) -> str:
    """What to tell a user about an error, be it ours or a fault of the machine."""
    if isinstance(error, ReproError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"The machine is out of memory. {error}".strip()
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        return f"{cause}: {error.filename}" if error.filename else cause
    return f"{type(error).__name__}: {error}"


@contextmanager
def blamed(culprit: str) -> Iterator[None]:
    """Add to any error in the block whose code it came from. Its type and traceback stay."""
    try:
        yield
    except Exception as error:
        error.add_note(f"This was raised in {culprit}.")
        raise


def look_up[T](registry: Mapping[str, T], name: str, kind: str) -> T:
    """Return the registry's entry, or say which names exist."""
    if name not in registry:
        raise ReproError(f"Unknown {kind} {name!r}. Choose from: {', '.join(map(str, registry)) or 'none'}.")
    return registry[name]


def whole_number(what: str, value: Any, least: int = 0) -> int:
    """Return `value` as an int, or say what is wrong with it."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ReproError(f"{what} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
