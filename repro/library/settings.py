"""The settings that a user may change in a search."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from repro.errors import ReproError, look_up
from repro.feedback import GOALS, SAMPLERS

DEFAULTS: dict[str, Any] = {"sampler": "exact", "goal": "teach", "grid": 12, "cutoff": 0.5}
LARGEST_GRID = 100


def check_setting(key: str, value: Any) -> None:
    """Raise an error unless this is a setting, with a value that it can have."""
    look_up(DEFAULTS, key, "setting")
    if key == "sampler":
        look_up(SAMPLERS, str(value), key)
    elif key == "goal":
        look_up(GOALS, str(value), key)
    elif key == "grid" and not (isinstance(value, int) and 1 <= value <= LARGEST_GRID):
        raise ReproError(f"A grid holds 1 to {LARGEST_GRID} pictures, not {value!r}.")
    elif key == "cutoff" and not (isinstance(value, int | float) and 0 <= value <= 1):
        raise ReproError(f"The cut-off is a probability from 0 to 1, not {value!r}.")


def in_force(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The saved settings, with the default for any that is missing or that this version does not know."""
    settings = {**saved, **DEFAULTS}
    for key in DEFAULTS.keys() & saved.keys():
        with suppress(ReproError):
            check_setting(key, saved[key])
            settings[key] = saved[key]
    return settings
