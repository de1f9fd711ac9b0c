"""Gather what a run's folder holds into one page."""

from html import escape
from pathlib import Path
from urllib.parse import quote

import mistune

from repro.storage import atomic, shipped

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>cbir-repro results</title>
<style>
:root {{ color-scheme: light dark }}
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }}
table {{ display: block; overflow-x: auto; border-collapse: collapse; margin-bottom: 2rem; font-size: .88em }}
th, td {{ padding: .3rem .7rem; border-bottom: 1px solid #8884; text-align: left; vertical-align: top }}
td {{ font-variant-numeric: tabular-nums }}
img {{ max-width: 100% }}
</style>
{body}
<h1>Executed notebooks</h1>
<ul>{notebooks}</ul>
</html>
"""


def write_front_page(out: Path) -> Path:
    """Write `tables.md`, every table and figure, and `index.html`, which adds report and departures."""
    parts = ["# Tables and figures\n"]
    for file in sorted([*out.glob("tables/*.md"), *out.glob("figures/*.png")], key=_reading_order):
        if not file.name.startswith(("report_", ".")):
            body = (
                file.read_text("utf-8") if file.suffix == ".md" else f"![{file.stem}](figures/{file.name})\n"
            )
            parts.append(f"## {file.stem}\n\n{body}")
    with atomic(out / "tables.md") as scratch:
        scratch.write_text("\n".join(parts), "utf-8")

    pages = [out / "report.md", out / "tables.md", shipped("docs") / "departures.md"]
    content = mistune.html("\n".join(page.read_text("utf-8") for page in pages if page.is_file()))
    names = sorted(file.name for file in out.glob("notebooks/*.ipynb"))
    notebooks = "".join(f'<li><a href="notebooks/{quote(name)}">{escape(name)}</a></li>' for name in names)
    with atomic(out / "index.html") as scratch:
        scratch.write_text(PAGE.format(body=content, notebooks=notebooks), "utf-8")
    return out / "index.html"


def _reading_order(file: Path) -> tuple[bool, str, bool, str]:
    """Each paper's numbered tables and figures, then the rest of that paper, then what goes beyond both."""
    topic, _, rest = file.stem.partition("_")
    return topic not in ("howe", "niu"), topic, not rest.startswith(("table", "figure")), rest
