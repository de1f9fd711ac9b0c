"""The `repro` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import signal
import sys

import typer

from repro.cli import data, photos
from repro.cli.reproduce import reproduce
from repro.errors import ReproError, worded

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
for command in (photos.index, photos.rank, photos.find, photos.label, photos.export, photos.searches):
    app.command()(command)


def main() -> None:
    # An orderly exit also ends the workers and kernels.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="repro")
    except (ReproError, OSError, MemoryError) as error:
        sys.exit(f"Error: {worded(error)}")
