"""A saved table or figure, with all that a reader needs beside it."""

from base64 import b64encode
from dataclasses import dataclass, replace
from html import escape
from urllib.parse import quote

from repro.reporting.markup import to_html
from repro.reporting.tables import Table, markdown_text

FORMATS = {"tables": {"csv": "CSV", "tex": "LaTeX"}, "figures": {"pdf": "PDF", "png": "PNG"}}


@dataclass(frozen=True, repr=False)
class Exhibit:
    """It shows itself in a notebook, with links to its files. `base` leads from there to the run's folder."""

    name: str
    title: str
    caption: str
    parameters: str
    content: Table | bytes  # a table, or a PNG file
    base: str

    @property
    def folder(self) -> str:
        """Where its files are, below the run's folder."""
        return "tables" if isinstance(self.content, Table) else "figures"

    def latex(self) -> str:
        """A table as a LaTeX float, whose caption starts with the title."""
        assert isinstance(self.content, Table)
        return replace(self.content, caption=f"{self.title}. {self.caption}".strip()).latex()

    def markdown(self, level: int = 2) -> str:
        """As a section of a page that lies in the run's folder."""
        body = self._table() or f"![{markdown_text(self.title)}](figures/{quote(self.name)}.png)\n"
        heading, caption = f"{'#' * level} {markdown_text(self.title)}", markdown_text(self.caption)
        return f"{heading}\n\n{caption}\n\n{body}\nParameters: {markdown_text(self.parameters)}.\n"

    def links(self) -> dict[str, str]:
        """The address of each of its files, by the format's name."""
        stem = quote(f"{self.base}/{self.folder}/{self.name}")
        return {label: f"{stem}.{suffix}" for suffix, label in FORMATS[self.folder].items()}

    def __repr__(self) -> str:
        return f"{self.title}: {self.folder}/{self.name}"

    def _repr_html_(self) -> tuple[str, dict]:
        if isinstance(self.content, Table):
            body = to_html(self._table())
        else:
            encoded = b64encode(self.content).decode()
            image = f'<img alt="{escape(self.title)}" src="data:image/png;base64,{encoded}">'
            body = f'<div class="scrolls" tabindex="0">{image}</div>'
        links = " · ".join(f'<a href="{address}">{label}</a>' for label, address in self.links().items())
        html = (
            # The class keeps JupyterLab from reading a class name with two dollar signs as an equation.
            f'<figure class="exhibit mathjax_ignore" id="{escape(self.name)}">'
            f"<figcaption><strong>{escape(self.title)}</strong><br>{escape(self.caption)}</figcaption>"
            f"{body}<p><small>Parameters: {escape(self.parameters)}. Files: {links}</small></p></figure>"
        )
        return html, {"exhibit": {"name": self.name, "title": self.title}}

    def _table(self) -> str:
        return replace(self.content, caption="").markdown() if isinstance(self.content, Table) else ""
