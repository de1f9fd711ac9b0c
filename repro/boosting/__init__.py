"""Howe's learners: one AdaBoost loop, two weak learners, and the unboosted control."""

from repro.boosting.exemplars import GoodExemplars, GreedyExemplars, MeanQuery
from repro.boosting.fboost import FBoost, PlainFBoost
from repro.boosting.vboost import VBoost

__all__ = ["FBoost", "GoodExemplars", "GreedyExemplars", "MeanQuery", "PlainFBoost", "VBoost"]
