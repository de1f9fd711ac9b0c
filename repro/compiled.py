"""Numba's compiler, with a cache wherever there is a folder to write one in.

Numba notices only edits to a function's own file, so a compiled function takes no constant from another.
"""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `numba.njit`, whose function runs outside the interpreter's lock."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # A read-only installation, for a user without a home.
            return numba.njit(function, nogil=True, **options)

    return decorate
