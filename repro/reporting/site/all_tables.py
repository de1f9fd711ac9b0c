"""Every table and figure of a run on one Markdown page, to read where HTML is not shown."""

from html import escape
from pathlib import Path
from urllib.parse import quote


def all_tables(out: Path) -> str:
    """The text of `tables.md`. What `report.md` holds is left out."""
    files = sorted([*out.glob("tables/[!.]*.md"), *out.glob("figures/[!.]*.md")], key=_reading_order)
    if (out / "report.md").is_file():
        files = [
            file for file in files if not (file.stem.startswith("report_") or file.stem.endswith("_verdicts"))
        ]
    texts = [(file.stem, file.read_text("utf-8")) for file in files]
    contents = [f"- [{text.splitlines()[0].lstrip('# ')}](#{quote(name)})" for name, text in texts]
    sections = [f'<a id="{escape(name)}"></a>\n\n{text}' for name, text in texts]
    return "\n".join(["# Tables and figures\n", *contents, "", *sections])


def _reading_order(file: Path) -> tuple[bool, str, bool, str]:
    """Each paper's numbered tables and figures, then the rest of that paper, then what goes beyond both."""
    topic, _, rest = file.stem.partition("_")
    return topic not in ("howe", "niu"), topic, not rest.startswith(("table", "figure")), rest
