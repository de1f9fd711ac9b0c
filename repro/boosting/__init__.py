"""Howe's learners: one AdaBoost loop, two weak learners, and the unboosted control."""

from repro.boosting.adaboost import FirstWeights
from repro.boosting.exemplars import GoodExemplars, GreedyExemplars, MeanQuery, Similarity
from repro.boosting.fboost import FBoost, PlainFBoost
from repro.boosting.vboost import VBoost

__all__ = [
    "FBoost",
    "FirstWeights",
    "GoodExemplars",
    "GreedyExemplars",
    "MeanQuery",
    "PlainFBoost",
    "Similarity",
    "VBoost",
]
