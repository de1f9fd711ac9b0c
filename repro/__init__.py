"""Boosted image retrieval (Howe) and relevance feedback (Niu, Cheng and Lu), reproduced and extended."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from repro import datasets, features, library, parallel, widgets
    from repro.boosting import FBoost, VBoost
    from repro.errors import ReproError
    from repro.evaluation import Method, compare, cross_validate, simulate, tune
    from repro.feedback import Search
    from repro.images import load_image

__all__ = [
    "FBoost",
    "Method",
    "ReproError",
    "Search",
    "VBoost",
    "compare",
    "cross_validate",
    "datasets",
    "features",
    "library",
    "load_image",
    "parallel",
    "simulate",
    "tune",
    "widgets",
]

_HOMES = {
    "FBoost": "boosting",
    "VBoost": "boosting",
    "Search": "feedback",
    **dict.fromkeys(["Method", "compare", "cross_validate", "simulate", "tune"], "evaluation"),
    "ReproError": "errors",
    "load_image": "images",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `repro --help` does not wait for scikit-learn and Numba.
    if name in _HOMES:
        return getattr(import_module(f"repro.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"repro.{name}")
    raise AttributeError(f"module 'repro' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
