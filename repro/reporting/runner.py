"""Run notebooks through papermill."""

import itertools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
lazy import papermill
lazy from nbclient.exceptions import DeadKernelError

from repro.errors import ReproError, look_up
from repro.parallel import connect, workers
from repro.reporting.parameters import declared, parsed
from repro.reporting.site import write_site
from repro.storage import shipped
lazy from repro.reporting.lanes import in_lanes

_PAPERS = ["tour", "howe_figure1", "howe_tables", "niu_figure1", "niu_usps", "niu_corel"]
_BEYOND = ["howe_extended", "leaderboard", "clutter", "constants"]
_TO_TRY = ["your_own_method", "teach_boosting", "teach_propagation", "find"]
NOTEBOOKS = {
    "demo": [*_PAPERS, *_BEYOND, *_TO_TRY, "report"],
    "paper": [*_PAPERS, "report"],
    "extended": [*_PAPERS, *_BEYOND, "report"],
}
DONE = "REPRO_NOTEBOOKS_DONE"  # Tells a kernel which notebooks its command has run before it.
DEMO_LANES = 2  # The demo's notebooks spend most of their time on one core, drawing and tabulating.


def reproduce(notebooks: Sequence[str], parameters: Mapping[str, Any]) -> Path:
    """Check everything, run the notebooks (none named: all of the profile) and return the front page."""
    profile, out = parameters["profile"], parameters.get("out")
    look_up(NOTEBOOKS, profile, "profile")
    notebooks = notebooks or NOTEBOOKS[profile]
    # An edited copy saves its tables under the same names as its original, so it gets a folder of its own.
    own = [file.stem for file in map(_find, notebooks) if not _is_shipped(file)]
    out = Path(out or "-".join([f"results/{profile}", *own[:1]])).expanduser()
    place = dict.fromkeys(["profile", "out", "jobs", "scheduler"])
    taken = place | {name: None for notebook in notebooks for name in declared(_find(notebook))}
    for name in [name for name in parameters if name not in taken]:
        known = {each for file in shipped("notebooks").glob("*.ipynb") for each in declared(file)}
        look_up(dict.fromkeys(sorted(known | set(taken))), name, "parameter")
        raise ReproError(f"None of the chosen notebooks takes {name}.")
    with workers(parsed("jobs", parameters.get("jobs", -1), int)):
        if parameters.get("scheduler"):
            connect(parameters["scheduler"]).close()
    try:
        execute(notebooks, {**parameters, "out": str(out)})
    finally:
        if out.is_dir():
            write_site(out)
    return out / "index.html"


def execute(notebooks: Sequence[str], parameters: Mapping[str, Any]) -> None:
    """Run each notebook with those of the parameters that it takes, once all of them have been checked."""
    given = {name: value for name, value in parameters.items() if value is not None}
    plans = {
        file: {
            name: parsed(name, given[name], kind) for name, kind in declared(file).items() if name in given
        }
        for file in map(_find, notebooks)
    }
    if not plans:
        return
    numbers, done = itertools.count(1), list[str]()

    def run(file: Path, kernel: Any) -> None:
        print(f"[{next(numbers)}/{len(plans)}] {file.stem}\n", end="", file=sys.stderr, flush=True)
        kernel.begin({DONE: "/".join(done)})
        _run(file, Path(given["out"], "notebooks", file.name), plans[file], kernel)
        done.append(file.stem)

    # Starting Python and its workers takes longer than most of the demo's notebooks do.
    demos = [file for file in plans if given.get("profile") == "demo" and _is_shipped(file)]
    cores = joblib.effective_n_jobs(parsed("jobs", given.get("jobs", -1), int))
    lanes = min(DEMO_LANES, cores) if len(demos) == len(plans) else 1
    in_lanes(run, [*plans], lanes, sharing=demos, waiting=[_find("report")])


def _find(notebook: str) -> Path:
    """A file of the user's own, or else one that comes with the package."""
    if (file := Path(notebook).expanduser()).suffix == ".ipynb" and (file.is_file() or len(file.parts) > 1):
        return file
    return look_up(
        {file.stem: file for file in sorted(shipped("notebooks").glob("*.ipynb"))}, file.stem, "notebook"
    )


def _is_shipped(file: Path) -> bool:
    return file.stem in NOTEBOOKS["demo"] and file.resolve().parent == shipped("notebooks").resolve()


def _run(source: Path, target: Path, parameters: dict[str, Any], kernel: Any) -> None:
    if target.resolve() == source.resolve():
        raise ReproError(f"The run would overwrite {source}. Choose another --out.")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        papermill.execute_notebook(
            *(
                str(path).replace("{", "{{").replace("}", "}}") for path in (source, target)
            ),  # It formats them.
            parameters,
            progress_bar=False,
            request_save_on_cell_execute=False,
            iopub_timeout=3600,  # The default of four seconds fails a run when the machine is busy or sleeps.
            stderr_file=sys.stderr,
            km=kernel,
        )
    except DeadKernelError:
        raise ReproError(f"The kernel of {source.name} was killed, perhaps for lack of memory.") from None
    except papermill.PapermillExecutionError as error:
        raise ReproError(
            f"{source.name} failed in cell [{error.exec_count}]: {error.ename}: {error.evalue}\n"
            f"The traceback is in {target}."
        ) from None
