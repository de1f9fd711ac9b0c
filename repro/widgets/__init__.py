"""Notebook widgets: `find` searches a folder, and the two demos show the papers' methods at work."""

from importlib import import_module
from typing import Any

_HOMES = {"find": "search_widget", "BoostingDemo": "boosting_demo", "PropagationDemo": "propagation_demo"}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Loaded on first use: the search does not need Matplotlib, nor the demos a folder index.
    if name not in _HOMES:
        raise AttributeError(f"module 'repro.widgets' has no attribute {name!r}")
    return getattr(import_module(f"repro.widgets.{_HOMES[name]}"), name)
