"""From a notebook to files: its parameters, its tables and figures, and running it through papermill."""

from repro.reporting.pictures import picture_rows
from repro.reporting.run import Run
from repro.reporting.tables import Table, formatted, marks, printed_numbers
from repro.reporting.verdicts import verdict_table

__all__ = ["Run", "Table", "formatted", "marks", "picture_rows", "printed_numbers", "verdict_table"]
