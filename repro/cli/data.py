"""`repro data`."""

from typing import Annotated

import typer

from repro.errors import look_up
lazy from repro.datasets import download
lazy from repro.datasets.download import location
lazy from repro.datasets.manifests import Manifest, manifests

app = typer.Typer(help="List, fetch or verify the published data sets.", no_args_is_help=True)
Names = Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: those of the papers.")]


@app.command("list")
def list_(names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None) -> None:
    """Show each data set, its terms, and whether it is fetched."""
    for manifest in _chosen(names, all_by_default=True):
        state = f"in {location(manifest)}" if location(manifest).is_dir() else "not fetched"
        typer.echo(f"{manifest.name}: {manifest.title}, {manifest.pictures:,} pictures, {state}")
        typer.echo(f"  Terms: {manifest.terms}\n  Credit: {manifest.credit}")
        typer.echo(f"  Differences from the paper's data: {manifest.differences}")


@app.command()
def fetch(names: Names = None) -> None:
    """Download into the cache, from REPRO_MIRROR if it is set."""
    for manifest in _chosen(names):
        download.fetch(manifest)
        typer.echo(f"{manifest.name}: in {download.location(manifest)}")


@app.command()
def verify(names: Names = None) -> None:
    """Read the fetched files again and check their digest."""
    for manifest in _chosen(names):
        download.verify(manifest)
        typer.echo(f"{manifest.name}: digest matches")


def _chosen(names: list[str] | None, all_by_default: bool = False) -> list[Manifest]:
    known = manifests()
    usual = [name for name, manifest in known.items() if manifest.in_papers or all_by_default]
    return [look_up(known, name, "data set") for name in names or usual]
