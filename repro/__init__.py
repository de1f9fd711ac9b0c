"""Boosted image retrieval (Howe) and relevance feedback (Niu, Cheng and Lu), reproduced and extended."""

# These load on first use, so that `repro --help` does not wait for scikit-learn and Numba.
lazy from repro import datasets, features, library, parallel, widgets
lazy from repro.boosting import FBoost, VBoost
lazy from repro.errors import ReproError
lazy from repro.evaluation import Method, compare, cross_validate, simulate, tune
lazy from repro.feedback import Search
lazy from repro.images import load_image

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
