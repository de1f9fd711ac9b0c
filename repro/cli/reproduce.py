"""`repro reproduce`."""

from typing import Annotated

import typer

from repro.errors import ReproError
lazy from repro.reporting.runner import reproduce as run


def reproduce(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NOTEBOOK", help="A name, or your own .ipynb file. Default: all of the profile."
        ),
    ] = None,
    profile: Annotated[
        str, typer.Option(metavar="NAME", help="demo (no download), paper or extended.")
    ] = "demo",
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Default: results/PROFILE, with -NAME for your own file."),
    ] = None,
    jobs: Annotated[int, typer.Option(metavar="N", help="Processes; -1 uses every core.")] = -1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Regenerate the tables and figures.

    -p NAME VALUE sets a notebook parameter, and may be repeated.
    """
    # Typer has no repeatable option with two values.
    notebooks, parameters = [], {"profile": profile, "out": out, "jobs": jobs, "scheduler": scheduler}
    remaining = list(words or [])
    while remaining:
        word = remaining.pop(0)
        if word == "-p" and len(remaining) >= 2:
            name = remaining.pop(0)
            parameters[name] = remaining.pop(0)
        elif word.startswith("-"):
            raise ReproError("-p needs a name and a value." if word == "-p" else f"No such option: {word}")
        else:
            notebooks.append(word)
    try:
        typer.echo(f"Done. Open {run(notebooks, parameters)}")
    except KeyboardInterrupt:
        typer.echo("Stopped. What was computed is kept, and the same command resumes.", err=True)
        raise
