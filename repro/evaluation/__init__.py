"""The two papers' protocols for any data and any method, with metrics, paired intervals and verdicts."""

from repro.evaluation.cross_validation import cross_validate
from repro.evaluation.intervals import Estimate, compare, interval
from repro.evaluation.method import Method
from repro.evaluation.metrics import average_precision, precision_at, precision_at_recalls
from repro.evaluation.protocol import answers_first, nearest, query_alone
from repro.evaluation.simulation import simulate
from repro.evaluation.tuning import chosen_values, kernel_width, tune, tune_in_turn
from repro.evaluation.verdicts import Claim, Comparison, judge

__all__ = [
    "Claim",
    "Comparison",
    "Estimate",
    "Method",
    "answers_first",
    "average_precision",
    "chosen_values",
    "compare",
    "cross_validate",
    "interval",
    "judge",
    "kernel_width",
    "nearest",
    "precision_at",
    "precision_at_recalls",
    "query_alone",
    "simulate",
    "tune",
    "tune_in_turn",
]
