"""The error that users see."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class ReproError(ValueError):
    """Bad input or a missing resource. The message names the cause, and the command prints it as it is."""


def look_up(registry: Mapping[str, T], name: str, kind: str) -> T:
    """Return the registry's entry, or say which names exist."""
    if name not in registry:
        raise ReproError(f"Unknown {kind} {name!r}. Choose from: {', '.join(registry)}.")
    return registry[name]
