"""A run's folder as a small site, which works from the disk."""

from collections.abc import Callable, Container
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import jinja2
from pygments.formatters import HtmlFormatter

from repro.reporting.markup import to_html
from repro.reporting.site.all_tables import all_tables
from repro.reporting.site.notebook_page import NotebookPage
from repro.storage import atomic, shipped

GROUPS = {
    "The two papers, reproduced": "tour howe_tables howe_figure1 niu_figure1 niu_usps niu_corel report",
    "Learn the methods, and try your own": "teach_boosting teach_propagation your_own_method find",
    "Beyond the papers": "howe_extended leaderboard clutter constants",
}


def write_site(out: Path) -> Path:
    """Write a page for each executed notebook, `tables.md`, and the front page, which is returned."""
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True)
    files = {file.stem: file for file in sorted(out.glob("notebooks/[!.]*.ipynb"))}
    pages = {name: NotebookPage.read(file, partial(_target, files, "")) for name, file in files.items()}
    groups = {title: [pages[n] for n in names.split() if n in pages] for title, names in GROUPS.items()}
    groups["Your own notebooks"] = [pages[n] for n in pages if n not in " ".join(GROUPS.values()).split()]
    order = [page for group in groups.values() for page in group]

    def write(path: str, template: str, **values: object) -> None:
        root = "../" * path.count("/")
        _write(out / path, templates.get_template(template).render(root=root, **values))

    for page, following in zip(order, [*order[1:], None], strict=False):
        write(f"notebooks/{page.name}.html", "notebook.html", page=page, following=following)
    departures = (shipped("docs") / "departures.md").read_text("utf-8")
    write(
        "departures.html", "base.html", title="Departures from the papers", body=to_html(departures, _no_link)
    )
    findings = file.read_text("utf-8") if (file := out / "report_findings.md").is_file() else ""
    write(
        "index.html",
        "index.html",
        findings=to_html(findings, _from_front_page(files)),
        groups=groups,
        names=files,
    )
    _write(out / "site.css", _style())
    _write(out / "tables.md", all_tables(out))
    return out / "index.html"


def _target(notebooks: Container[str], folder: str, address: str) -> str | None:
    """A link to another notebook leads to its page, if this run has one."""
    link = urlsplit(address)
    if link.scheme or not link.path.endswith(".ipynb"):
        return address
    name = Path(unquote(link.path)).stem
    return link._replace(path=f"{folder}{quote(name)}.html").geturl() if name in notebooks else None


def _from_front_page(notebooks: Container[str]) -> Callable[[str], str | None]:
    """The findings are written as part of the report, so a bare anchor means a place in that."""
    return lambda address: _target(notebooks, "notebooks/", "report.ipynb" * (address[:1] == "#") + address)


def _no_link(_address: str) -> None:
    """The manual's other pages are not part of the site."""


def _style() -> str:
    light, dark = (
        HtmlFormatter(style=name).get_token_style_defs(".code") for name in ("friendly", "github-dark")
    )
    own = Path(__file__).with_name("site.css").read_text("utf-8")
    schemes = (
        f"@media (prefers-color-scheme: {s}) {{{' '.join(rules)}}}"
        for s, rules in [("light", light), ("dark", dark)]
    )
    return "\n".join([own, *schemes])


def _write(file: Path, text: str) -> None:
    with atomic(file, durable=False) as scratch:
        scratch.write_text(text, "utf-8")
