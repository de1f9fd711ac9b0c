"""One table of text cells as Markdown and as LaTeX."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from tabulate import LATEX_ESCAPE_RULES, tabulate

LATEX = LATEX_ESCAPE_RULES | {"±": r"$\pm$", "−": "$-$", "×": r"$\times$", "|": r"\textbar{}"}


def markdown_text(text: object) -> str:
    """Text that Markdown shows as it is: class names can be any user's folder names."""
    special = r"[\\`*|<>&$~]|(?<=\])[(\[:]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, lambda match: f"&#{ord(match[0])};", " ".join(str(text).split()))


def latex_text(text: object) -> str:
    """Text that LaTeX shows as it is."""
    return "".join(LATEX.get(character, character) for character in str(text))


@dataclass(frozen=True)
class Table:
    """`view` holds the text of each cell, with row headings in its index; the masks have its shape."""

    view: pd.DataFrame
    caption: str = ""
    bold: pd.DataFrame | None = None
    underline: pd.DataFrame | None = None

    def markdown(self) -> str:
        body = self._render("github", markdown_text, "**{}**", "<u>{}</u>")
        return f"{markdown_text(self.caption)}\n\n{body}\n".lstrip()

    def latex(self) -> str:
        body = self._render("latex_raw", latex_text, r"\textbf{{{}}}", r"\underline{{{}}}")
        return f"\\begin{{table}}\n\\caption{{{latex_text(self.caption)}}}\n{body}\n\\end{{table}}\n"

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def _render(self, style: str, escape: Callable[[object], str], bold: str, underline: str) -> str:
        cells = self.view.map(escape)
        for mask, markup in ((self.underline, underline), (self.bold, bold)):
            if mask is not None:
                cells = cells.mask(mask.to_numpy(bool), cells.map(markup.format))
        headings = self.view.index.to_frame().map(escape).to_numpy().tolist()
        rows = [heading + row for heading, row in zip(headings, cells.to_numpy().tolist(), strict=True)]
        header = [escape(name or "") for name in self.view.index.names] + [*map(escape, self.view.columns)]
        return tabulate(rows, header, style, disable_numparse=True)
