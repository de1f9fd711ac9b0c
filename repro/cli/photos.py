"""The commands for your own photos: index, rank, find and searches."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from repro.errors import ReproError

Folder = Annotated[Path, typer.Argument(help="A folder of photos. Nothing is written into it.")]
Features = Annotated[
    str | None, typer.Option(help="Default: dinov2 where the deep extra is installed, else classic.")
]
Jobs = Annotated[int, typer.Option(help="Cores to use; -1 for all.")]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler whose workers can read the folder.")]


def index(folder: Folder, features: Features = None, jobs: Jobs = -1, scheduler: Scheduler = None) -> None:
    """Compute features for the new and changed pictures of a folder. A stopped run resumes."""
    from repro.library.commands import indexed
    from repro.parallel import workers

    if jobs == 0:
        raise ReproError("--jobs must be a number of cores, or -1 for all.")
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
    top: Annotated[int | None, typer.Option(min=1, help="Print only this many.")] = None,
) -> None:
    """Print a folder's pictures as CSV, best first. The score is the chance of being relevant."""
    import csv

    from repro.library.commands import ranked

    rows = ranked(folder, like or [], unlike or [], text, search, features, top)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="surrogateescape")  # A name that is not UTF-8 must still find its file.
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["path", "score"])
    for name, score in rows:
        path = str(folder / name)
        # The same file, but no spreadsheet takes it for a formula, and no command for an option.
        table.writerow([f"./{path}" if path[0] in "=+-@ \t\r\n" else path, f"{score:.6g}"])


def find(
    folder: Annotated[Path | None, typer.Argument(help="Default: the search's, else demo pictures.")] = None,
    search: Annotated[str | None, typer.Option(help="Default: the last one used on the folder.")] = None,
    features: Features = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="If taken, the next free one.")] = 8866,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Find every picture of one thing by clicking, in a browser. Each click is saved."""
    from repro.features.store import VectorStore
    from repro.library.gallery import open_folder
    from repro.library.photo_search import resolve
    from repro.widgets.serve import serve

    place, saved, chosen = resolve(folder, search, features)
    # What would fail in the page fails here instead, with one line.
    VectorStore(chosen)
    open_folder(place)
    print(f"Search {saved.name!r} on {place}, with the {chosen} features. Ctrl+C ends it.", file=sys.stderr)
    serve(place, search, features, port, browser)


def searches() -> None:
    """List the saved searches."""
    from datetime import datetime

    from tabulate import tabulate

    from repro.datasets.folder import printable
    from repro.library.saved import saved_searches, searches_dir

    rows = []
    for saved in saved_searches():
        try:
            answers = list(saved.read().answers().values())
        except ReproError as error:
            print(error, file=sys.stderr)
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
