"""Run the notebooks of a profile through papermill."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec

from repro.errors import ReproError, look_up
from repro.experiments.front_page import write_front_page
from repro.experiments.settings import assigned_names, resolve
from repro.parallel import connect
from repro.storage import shipped

_PAPERS = ["tour", "howe_figure1", "howe_tables", "niu_figure1", "niu_usps", "niu_corel"]
_BEYOND = ["howe_extended", "leaderboard"]
_INTERACTIVE = ["teach_boosting", "teach_propagation", "find"]
NOTEBOOKS = {
    "demo": [*_PAPERS, *_BEYOND, *_INTERACTIVE, "report"],
    "paper": [*_PAPERS, "report"],
    "extended": [*_PAPERS, *_BEYOND, "report"],
}


class _OwnKernel(AsyncKernelManager):
    """This very Python, whichever kernels the user has registered."""

    @property
    def kernel_spec(self) -> KernelSpec:
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"]
        # A kernel ends before joblib's idle workers. Their tracker then tidies up, and would announce it.
        env = {"PYTHONWARNINGS": "ignore:resource_tracker"}
        return KernelSpec(argv=argv, env=env, language="python", display_name="Python 3")


def reproduce(notebooks: Sequence[str], parameters: Mapping[str, Any]) -> Path:
    """Check everything, run the notebooks (none named: all of the profile) and return the front page."""
    settings = resolve(parameters)
    known = {file.stem: file for file in sorted(shipped("notebooks").glob("*.ipynb"))}
    files = [look_up(known, Path(name).stem, "notebook") for name in notebooks or NOTEBOOKS[settings.profile]]
    declared = {file: _declared_parameters(file) for file in files}
    taken = {"profile", "out", "jobs", "scheduler"}.union(*declared.values())
    if unused := sorted(set(parameters) - taken):
        raise ReproError(f"None of the chosen notebooks takes {', '.join(unused)}.")
    if settings.scheduler:
        connect(settings.scheduler).close()

    out = Path(settings.out).expanduser()
    (out / "notebooks").mkdir(parents=True, exist_ok=True)
    values = settings.model_dump(include={*parameters, "profile", "out"})
    try:
        for number, (file, names) in enumerate(declared.items(), 1):
            print(f"[{number}/{len(declared)}] {file.stem}", file=sys.stderr, flush=True)
            _execute(
                file, out / "notebooks" / file.name, {name: values[name] for name in names if name in values}
            )
    finally:
        page = write_front_page(out)
    return page


def _declared_parameters(file: Path) -> list[str]:
    cells = nbformat.read(file, as_version=4).cells
    tagged = (cell for cell in cells if "parameters" in cell.metadata.get("tags", ()))
    return [name for cell in tagged for name in assigned_names(cell.source)]


def _execute(source: Path, target: Path, parameters: dict[str, Any]) -> None:
    if target.resolve() == source.resolve():
        raise ReproError(f"The run would overwrite {source}. Choose another --out.")
    try:
        papermill.execute_notebook(
            source,
            target,
            parameters,
            progress_bar=False,
            request_save_on_cell_execute=False,
            iopub_timeout=3600,  # The default of four seconds fails a run when the machine is busy or sleeps.
            stderr_file=sys.stderr,
            kernel_manager_class=_OwnKernel,
        )
    except papermill.PapermillExecutionError as error:
        last_line = error.source.rpartition("\n")[2]
        raise ReproError(
            f"{source.name} failed in cell [{error.exec_count}] (... {last_line})."
            f" The traceback is in {target}.\n{error.ename}: {error.evalue}"
        ) from None
