"""The error that users see."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeVar

T = TypeVar("T")


class ReproError(ValueError):
    """Bad input or a missing resource. The message names the cause, and the command prints it as it is."""


def look_up(registry: Mapping[str, T], name: str, kind: str) -> T:
    """Return the registry's entry, or say which names exist."""
    if name not in registry:
        raise ReproError(f"Unknown {kind} {name!r}. Choose from: {', '.join(map(str, registry)) or 'none'}.")
    return registry[name]


def whole_number(what: str, value: Any, least: int = 0) -> int:
    """Return `value` as an int, or say what is wrong with it."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ReproError(f"{what} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
