"""The `repro` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import sys

import typer

from repro.cli import data, photos
from repro.cli.reproduce import reproduce
from repro.errors import ReproError

app = typer.Typer(
    help="Reproduce two image-retrieval papers, or search your own photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(context_settings={"ignore_unknown_options": True})(reproduce)
app.add_typer(data.app, name="data")
for command in (photos.index, photos.rank, photos.find, photos.searches):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="repro")
    except (ReproError, OSError) as error:
        sys.exit(f"Error: {error}")
