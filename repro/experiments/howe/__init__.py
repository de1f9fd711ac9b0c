"""Howe, "A Closer Look at Boosted Image Retrieval": the protocol, its tables and figures, and its claims."""

from repro.experiments.howe.evidence import INTERVALS
from repro.experiments.howe.judge import claims
from repro.experiments.howe.plots import figure1, learning_curves, recall_precision
from repro.experiments.howe.sweeps import variations
from repro.experiments.howe.tables import (
    all_classes_table,
    cells,
    control_table,
    extension_table,
    paper_table,
    speed_table,
    table1,
    table2,
    tieu_viola_table,
)

__all__ = [
    "INTERVALS",
    "all_classes_table",
    "cells",
    "claims",
    "control_table",
    "extension_table",
    "figure1",
    "learning_curves",
    "paper_table",
    "recall_precision",
    "speed_table",
    "table1",
    "table2",
    "tieu_viola_table",
    "variations",
]
