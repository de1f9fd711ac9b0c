"""Relevance feedback: `Search`, and the rankers and samplers behind it."""

from repro.feedback.matrix import smallest
from repro.feedback.pool import Pool
from repro.feedback.rankers import RANKERS
from repro.feedback.samplers import SAMPLERS
from repro.feedback.search import GOALS, Search
from repro.feedback.state import State, sampler

__all__ = ["GOALS", "RANKERS", "SAMPLERS", "Pool", "Search", "State", "sampler", "smallest"]
