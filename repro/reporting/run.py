"""Where a notebook runs and what it writes: a profile, some workers and an output folder."""

import gzip
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
lazy import matplotlib.pyplot as plt
lazy from IPython import get_ipython

from repro.errors import look_up
from repro.evaluation.verdicts import Claim, judge
from repro.parallel import use_workers
from repro.reporting.exhibit import Exhibit
from repro.reporting.parameters import as_list, assignments
from repro.reporting.runner import DONE, NOTEBOOKS, execute
from repro.reporting.tables import Table
from repro.reporting.verdicts import verdict_table
from repro.storage import atomic

DEMO_NOTICE = "DEMO DATA: not a reproduction of the paper's result."


class Run:
    """Writes into `out`, by default `results/PROFILE`, and sets the workers for the rest of the notebook."""

    def __init__(self, profile: str = "demo", out: Any = None, jobs: int = -1, scheduler: str | None = None):
        look_up(NOTEBOOKS, profile, "profile")
        _refuse_unknown_parameters()
        use_workers(jobs, scheduler)
        self.profile, self.out = profile, Path(f"results/{profile}" if out is None else str(out)).expanduser()
        self._parameters: dict[str, Any] = {"profile": profile}
        # `repro reproduce` keeps the executed notebook in `notebooks/`. JupyterLab runs one where it lies.
        self._base = ".." if DONE in os.environ else _way_to(self.out)
        if DONE not in os.environ:
            print(f"Tables and figures are written to {self.out.resolve()}")
        self._place = {"profile": profile, "out": str(self.out), "jobs": jobs, "scheduler": scheduler}

    def choose(self, given: Any, demo: Any, paper: Any) -> Any:
        """A parameter as it was given or, if that is None, the profile's value. `extended` uses `paper`'s."""
        if given is None:
            return demo if self.profile == "demo" else paper
        # Plain papermill passes a list as text, and a folder called 2027 as a number.
        if isinstance(paper, list):
            return as_list(given)
        return str(given) if isinstance(paper, str) and isinstance(given, int | float) else given

    def record(self, **parameters: Any) -> None:
        """Name the parameters that are stated under each table and figure from now on."""
        self._parameters |= parameters

    def require(self, notebooks: Sequence[str], **parameters: Any) -> None:
        """Run those notebooks that this same command has not run yet, with the parameters that they take."""
        done = os.environ.get(DONE, "").split("/")
        execute([name for name in notebooks if name not in done], self._place | parameters)

    def save_raw(self, name: str, results: pd.DataFrame) -> None:
        """Write `raw/NAME.csv.gz`. If it changes, the verdicts that rested on it are removed."""
        file, content = (
            self.out / f"raw/{name}.csv.gz",
            gzip.compress(_csv(results, "%.12g").encode(), 1, mtime=0),
        )
        if file.is_file() and file.read_bytes() == content:
            return
        if verdicts := [*self.out.glob(f"tables/{name.removesuffix('_claims')}_verdicts.*")]:
            for outdated in [*verdicts, *self._report_files()]:
                outdated.unlink()
        with atomic(file) as scratch:
            scratch.write_bytes(content)

    def read(self, path: str) -> pd.DataFrame:
        """A CSV file below the run's folder."""
        return pd.read_csv(self.out / path, keep_default_na=False, na_values=[""])

    def save_table(self, name: str, cells: pd.DataFrame, table: Table, title: str = "") -> Exhibit:
        """Write `cells`, a row per cell, as CSV, and `table` as Markdown and LaTeX."""
        exhibit = self._exhibit(name, title, table.caption, table)
        rows = cells.drop(columns="profile", errors="ignore")
        self.write(f"tables/{name}.csv", _csv(rows.assign(profile=self.profile)[["profile", *rows]], "%.6g"))
        self.write(f"tables/{name}.tex", exhibit.latex())
        return exhibit

    def save_verdicts(
        self,
        name: str,
        claims: Sequence[Claim],
        printed: Sequence[Claim],
        variations: Mapping[str, Sequence[Claim]],
        resized: Mapping[str, Sequence[Claim]],
        failed: Sequence[str] = (),
    ) -> Exhibit:
        """Judge a notebook's claims, and write them for the report.

        `variations` are the same claims under other reconstructions, and `resized` on more or less data.
        `failed` names the methods that fail their controls. The claims are judged without those too.
        """
        cases = [judge(claims, printed).assign(choice="as reported", kind="reported")]
        fair = [rest for claim in claims if (rest := claim.without(failed)).comparisons]
        controlled = {f"without {' and '.join(failed)}": fair} if failed and fair else {}
        for kind, others in (("reconstruction", variations), ("data", resized), ("control", controlled)):
            cases += [judge(each).assign(choice=choice, kind=kind) for choice, each in others.items()]
        self.save_raw(f"{name}_claims", judged := pd.concat(cases))
        return self.save_table(f"{name}_verdicts", *verdict_table(judged), title="Verdicts on these claims")

    def save_figure(self, name: str, figure: Any, title: str = "", caption: str = "") -> Exhibit:
        """Write the figure as PNG and PDF, and close it."""
        self.stamp(figure)
        # Left to `savefig`, the layout would be worked out twice for each format.
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
        frame = figure.get_tightbbox().padded(0.1)
        for suffix, metadata in ((".png", None), (".pdf", {"CreationDate": None})):
            with atomic(self.out / "figures" / f"{name}{suffix}") as scratch:
                figure.savefig(scratch, dpi=120, bbox_inches=frame, metadata=metadata)
        plt.close(figure)
        return self._exhibit(name, title, caption, (self.out / f"figures/{name}.png").read_bytes())

    def stamp(self, figure: Any) -> None:
        """Mark a figure of the demo profile as such."""
        if self.profile == "demo":
            figure.text(0.5, 1.005, DEMO_NOTICE, color="firebrick", weight="bold", ha="center", va="bottom")

    def write(self, name: str, text: str) -> None:
        """Write a text file below the run's folder."""
        with atomic(self.out / name) as scratch:
            scratch.write_text(text, "utf-8")

    def _report_files(self) -> list[Path]:
        """Only what a run wrote: the folder may also hold the user's own reports, or the source notebooks."""
        patterns = ["report.md", "report_findings.md", "tables/report_*", "figures/report_*"]
        notebook = self.out / "notebooks/report.ipynb"
        if notebook.is_file() and b'"papermill": {' in notebook.read_bytes():
            patterns += ["notebooks/report.ipynb", "notebooks/report.html"]
        return [file for pattern in patterns for file in self.out.glob(pattern)]

    def _exhibit(self, name: str, title: str, caption: str, content: Table | bytes) -> Exhibit:
        caption = f"{DEMO_NOTICE} {caption}" if self.profile == "demo" else caption
        parameters = ", ".join(f"{key} = {value}" for key, value in self._parameters.items())
        exhibit = Exhibit(name, title or name, caption, parameters, content, self._base)
        self.write(f"{exhibit.folder}/{name}.md", exhibit.markdown())
        return exhibit


def _way_to(folder: Path) -> str:
    try:
        return Path(os.path.relpath(folder)).as_posix()
    except ValueError:  # On Windows, it lies on another drive.
        return folder.as_posix()


def _csv(table: pd.DataFrame, float_format: str) -> str:
    """A spreadsheet would run a class named `=1+1`; behind an apostrophe it stays text."""
    risky = tuple("=+-@\t\r")
    words = (word for name in table.select_dtypes(exclude="number") for word in table[name].unique())
    if inert := {word: f"'{word}" for word in words if isinstance(word, str) and word.startswith(risky)}:
        table = table.replace(inert)
    return table.to_csv(index=False, float_format=float_format, lineterminator="\n")


def _refuse_unknown_parameters() -> None:
    """Plain papermill only warns of a mistyped name, and would run with the default."""
    cells = shell.history_manager.input_hist_raw if (shell := get_ipython()) else []
    for position, cell in enumerate(cells):
        if cell.startswith("# Parameters\n"):
            for name in assignments(cell):
                look_up(assignments(cells[position - 1]), name, "parameter")
