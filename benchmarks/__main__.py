"""Run the named tables or cases, or all of them, and print the rows in Markdown."""

import argparse
from importlib import import_module

from benchmarks import report
from benchmarks.harness import CASES

TABLES = ("indexing", "gpu", "waiting", "feedback", "own_method", "boosting", "features", "runs")


def main() -> None:
    for table in TABLES:
        import_module(f"benchmarks.{table}")
    tables = {
        table: [name for name, run in CASES.items() if run.__module__ == f"benchmarks.{table}"]
        for table in TABLES
    }
    parser = argparse.ArgumentParser(description=__doc__)
    names = "; ".join(f"{table}: {', '.join(cases)}" for table, cases in tables.items())
    parser.add_argument("names", nargs="*", metavar="NAME", default=TABLES, help=names)
    parser.add_argument("--write", action="store_true", help="put each whole table into docs/speed.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*CASES, *tables}:
        parser.error(f"unknown benchmark: {', '.join(sorted(unknown))}")
    print(report.HEADER)
    for name in arguments.names:
        rows = []
        for row in (row for each in tables.get(name, [name]) for row in CASES[each]()):
            print(report.line(row), flush=True)
            rows.append(row)
        if arguments.write and name in tables and rows:
            report.write(name, rows)


if __name__ == "__main__":
    main()
