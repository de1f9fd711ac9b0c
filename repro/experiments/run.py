"""What a notebook holds: its checked settings, its data, and the folder that it writes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from matplotlib.figure import Figure

from repro import datasets, features
from repro.datasets.collection import Collection
from repro.errors import ReproError, look_up
from repro.experiments.grid import run_grid
from repro.experiments.settings import Settings, assigned_names, resolve
from repro.experiments.tables import Table
from repro.parallel import workers
from repro.storage import atomic

T = TypeVar("T")

DEMO_NOTICE = "DEMO DATA: not a reproduction of the paper's result."


class Run:
    """`Run(profile="paper", jobs=2)`; the parameters are the fields of `Settings`."""

    def __init__(self, **parameters: Any) -> None:
        self.settings = resolve(parameters)
        self.out = Path(self.settings.out).expanduser()
        self._collections: dict[str, Collection] = {}

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> "Run":
        """Take the parameters from a notebook's `globals()`, refusing any that papermill warned about."""
        cells = namespace.get("In", [])
        for position, cell in enumerate(cells):
            if cell.startswith("# Parameters\n"):
                declared = dict.fromkeys(assigned_names(cells[position - 1]))
                for name in assigned_names(cell):
                    look_up(declared, name, "parameter")
        return cls(**{name: namespace[name] for name in Settings.model_fields if name in namespace})

    @property
    def demo(self) -> bool:
        return self.settings.profile == "demo"

    def collection(self, name: str) -> Collection:
        """A data set with classes, by name or folder."""
        if name not in self._collections:
            with workers(self.settings.jobs, self.settings.scheduler):
                collection = datasets.load(name)
            if collection.labels is None or len(collection.class_names) < 2:
                raise ReproError(
                    f"An experiment needs two or more classes: give {name} a subfolder for each."
                )
            # Tables get shared, and a folder's full path is private.
            self._collections[name] = replace(collection, name=Path(collection.name).name)
        return self._collections[name]

    def features(self, dataset: str, name: str, **options: Any) -> Any:
        """`features.extract` on this run's workers."""
        with workers(self.settings.jobs, self.settings.scheduler):
            return features.extract(self.collection(dataset), name, **options)

    def grid(
        self,
        function: Callable[..., T],
        cells: Sequence[Mapping[str, Any]],
        description: str,
        shared: Mapping[str, Any] | None = None,
    ) -> list[T]:
        """`run_grid` on this run's workers."""
        with workers(self.settings.jobs, self.settings.scheduler):
            return run_grid(function, cells, description, shared)

    def save_table(self, name: str, cells: pd.DataFrame, table: Table) -> Table:
        """Write `cells`, a row per cell, as CSV, and `table` as Markdown and LaTeX. Returns `table`."""
        if self.demo:
            table = replace(table, caption=f"{DEMO_NOTICE} {table.caption}")
        rows = cells.map(_inert)
        rows.insert(0, "profile", self.settings.profile)
        self.write(f"tables/{name}.csv", rows.to_csv(index=False, float_format="%.6g", lineterminator="\n"))
        self.write(f"tables/{name}.md", table.markdown())
        self.write(f"tables/{name}.tex", table.latex())
        return table

    def save_figure(self, name: str, figure: Figure) -> Figure:
        """Write the figure as PNG and PDF. Returns it for display."""
        self.stamp(figure)
        for suffix, metadata in ((".png", None), (".pdf", {"CreationDate": None})):
            with atomic(self.out / "figures" / f"{name}{suffix}") as scratch:
                figure.savefig(scratch, dpi=120, bbox_inches="tight", metadata=metadata)
        return figure

    def stamp(self, figure: Figure) -> Figure:
        """Mark a figure of the demo profile as such."""
        if self.demo:
            figure.text(0.5, 1.005, DEMO_NOTICE, color="firebrick", weight="bold", ha="center", va="bottom")
        return figure

    def write(self, name: str, text: str) -> None:
        """Write a text file below the run's folder."""
        with atomic(self.out / name) as scratch:
            scratch.write_text(text, "utf-8")


def _inert(cell: Any) -> Any:
    """A spreadsheet would run a class named `=1+1`; behind an apostrophe it stays text."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
