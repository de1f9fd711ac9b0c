"""Howe's learners: one AdaBoost loop, two weak learners, and the unboosted control."""

from repro.boosting.exemplars import GreedyExemplars
from repro.boosting.fboost import FBoost
from repro.boosting.vboost import VBoost

__all__ = ["FBoost", "GreedyExemplars", "VBoost"]
