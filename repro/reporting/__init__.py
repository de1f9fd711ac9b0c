"""From a notebook to files: its parameters, its tables and figures, and running it through papermill."""

# These load on first use, so that `repro reproduce` starts its kernels without waiting for pandas.
lazy from repro.reporting.pictures import picture_rows
lazy from repro.reporting.run import Run
lazy from repro.reporting.tables import Table, formatted, marks, printed_numbers
lazy from repro.reporting.verdicts import verdict_table

__all__ = ["Run", "Table", "formatted", "marks", "picture_rows", "printed_numbers", "verdict_table"]
