"""The commands for your own photos: index, rank, find, label, export and searches."""

import csv
import os
import sys
from pathlib import Path
from typing import Annotated
lazy from datetime import datetime

import typer
lazy from tabulate import tabulate

from repro.errors import ReproError, worded
lazy from repro import library
lazy from repro.datasets.folder import printable
lazy from repro.library.indexer import indexed
lazy from repro.library.labelling import label_from_table
lazy from repro.library.names import searches_dir
lazy from repro.library.opening import existing_search, open_search
lazy from repro.library.ranking import ranked, taught_results
lazy from repro.library.replay import lost_note
lazy from repro.library.saved import saved_searches
lazy from repro.parallel import workers
lazy from repro.widgets.server import serve

Folder = Annotated[Path, typer.Argument(help="A folder of photos. Nothing is written into it.")]
Features = Annotated[
    str | None, typer.Option(help="Default: the search's; else dinov2_regions if installed, else classic.")
]
Device = Annotated[
    str | None,
    typer.Option(help="Where a network runs: cpu, cuda, cuda:1, mps. Default: a GPU if there is one."),
]
Jobs = Annotated[int, typer.Option(help="Cores to use; -1 for all.")]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler whose workers can read the folder.")]


def index(
    folder: Folder,
    features: Features = None,
    device: Device = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Compute features for the new and changed pictures of a folder. A stopped run resumes."""
    if jobs == 0:
        raise ReproError("--jobs must be a number of cores, or -1 for all.")
    _prepare_for_photos(device)
    with workers(jobs, scheduler):
        gallery = indexed(folder, features)
    print(f"{len(gallery):,} pictures are indexed with the {gallery.index.store.name} features.")


def rank(
    folder: Folder,
    like: Annotated[list[Path] | None, typer.Option(help="A relevant picture; may be repeated.")] = None,
    unlike: Annotated[list[Path] | None, typer.Option(help="An irrelevant one; may be repeated.")] = None,
    text: Annotated[str, typer.Option(help="Words to search for. Implies --features siglip.")] = "",
    search: Annotated[str | None, typer.Option(help="A saved search, from any folder.")] = None,
    features: Features = None,
    device: Device = None,
    top: Annotated[int | None, typer.Option(min=1, help="Print only this many.")] = None,
) -> None:
    """Print a folder's pictures as CSV, best first. The score is the chance of being relevant."""
    _prepare_for_photos(device)
    rows = ranked(folder, like or [], unlike or [], text, search, features)[:top]
    table = csv.writer(sys.stdout, lineterminator="\n")
    quoted = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    table.writerow(["path", "score"])
    for name, score in rows:
        path = str(folder / name)
        # The same file, but no spreadsheet takes it for a formula, and no command for an option.
        cells = [f"./{path}" if path[0] in "=+-@ \t\r\n" else path, f"{score:.6g}"]
        (quoted if "\r" in path else table).writerow(cells)  # Python quotes only its own line ends.


def find(
    folder: Annotated[Path | None, typer.Argument(help="Default: the search's, else demo pictures.")] = None,
    search: Annotated[str | None, typer.Option(help="Default: the last one used on the folder.")] = None,
    features: Features = None,
    device: Device = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="If taken, the next free one.")] = 8866,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Find every picture of one thing by clicking, in a browser. Each click is saved."""
    _prepare_for_photos(device)
    if search is not None and folder is None:
        existing_search(search)
    indexer, saved = open_search(folder, search, features, wait=False)
    what = f"{'Search' if saved.exists else 'New search'} {saved.name!r} on {indexer.place}"
    print(printable(f"{what}, with the {indexer.store.name} features. Ctrl+C ends it."), file=sys.stderr)
    serve(indexer, None if search is None else saved, port, browser)


def label(
    folder: Folder,
    table: Annotated[
        Path, typer.Option("--csv", help="A table with the columns path and label (yes, no or skip).")
    ],
    search: Annotated[str, typer.Option(help="The search to add them to. It is made if it is new.")],
    features: Features = None,
    device: Device = None,
) -> None:
    """Add the labels of a CSV file to a saved search. If one row is bad, nothing is saved."""
    _prepare_for_photos(device)
    print(label_from_table(folder, table, search, features))


def export(
    search: Annotated[str, typer.Argument(metavar="NAME", help="A saved search.")],
    out: Annotated[Path, typer.Option(help="Where to make the export's folder.")] = Path(
        "~/cbir-repro-exports"
    ),
    folder: Annotated[Path | None, typer.Option(help="The photos. Default: the search's own folder.")] = None,
    cutoff: Annotated[float | None, typer.Option(min=0, max=1, help="Default: the search's own.")] = None,
    copies: Annotated[bool, typer.Option(help="Copy the pictures, besides listing them.")] = True,
    features: Features = None,
    device: Device = None,
) -> None:
    """Write a search's confirmed and predicted pictures into a new folder, as the page's Export does."""
    _prepare_for_photos(device)
    saved = existing_search(search)
    if folder is None and not saved.home:
        where = saved.settings.get("folder", "of this search")
        raise ReproError(f"There is no folder {where}. Say where the photos are with --folder.")
    photos = library.PhotoSearch(folder, saved.name, features)
    if photos.lost:
        print(lost_note(photos.lost), file=sys.stderr)
    elsewhere = saved.home not in (None, photos.place)
    results = taught_results(photos, cutoff) if elsewhere else photos.results(cutoff)
    print(library.export(photos, out, copies, results).summary())
    photos.close()


def searches() -> None:
    """List the saved searches."""
    _prepare_for_photos()
    rows = []
    for saved in saved_searches():
        try:
            answers = list(saved.read().answers().values())
        except (ReproError, OSError) as error:
            print(worded(error), file=sys.stderr)
            continue
        changed = f"{datetime.fromtimestamp(saved.log.stat().st_mtime):%Y-%m-%d %H:%M}"
        where = [printable(saved.settings.get(key, "")) for key in ("features", "folder")]
        rows.append(
            [printable(saved.name), answers.count("relevant"), answers.count("irrelevant"), changed, *where]
        )
    headers = ["name", "relevant", "not relevant", "changed", "features", "folder"]
    print(
        tabulate(rows, headers, disable_numparse=True) if rows else f"No saved searches in {searches_dir()}"
    )


def _prepare_for_photos(device: str | None = None) -> None:
    if device:  # By way of the environment, it also reaches the process that indexes in the background.
        os.environ["REPRO_DEVICE"] = device
    # Workers must not import what lies in the current folder, which may be anybody's download.
    os.environ["PYTHONSAFEPATH"] = "1"
    if hasattr(sys.stdout, "reconfigure"):  # Any name must find its file again, even one that is not text.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
