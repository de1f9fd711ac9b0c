"""Tables of text cells, as Markdown and as LaTeX."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tabulate import LATEX_ESCAPE_RULES, tabulate

from repro.storage import shipped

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

    @classmethod
    def pivot(
        cls,
        cells: pd.DataFrame,
        index: Any,
        columns: Any,
        text: pd.Series,
        caption: str = "",
        **masks: pd.Series,
    ) -> Table:
        """Lay out `cells` in their order. `text`, `bold` and `underline` have a value for each cell."""

        def wide(values: pd.Series) -> pd.DataFrame:
            return cells.assign(_cell=values).pivot_table("_cell", index, columns, "first", sort=False)

        view = wide(text)
        return cls(
            view.fillna(""), caption, **{k: wide(v).reindex_like(view).eq(True) for k, v in masks.items()}
        )

    @classmethod
    def of_differences(cls, cells: pd.DataFrame, columns: Any, caption: str = "") -> Table:
        """Lay out what `compare` gives: a row for each method, with the best of each column in bold."""
        is_reference = (
            cells[["difference", "low", "high"]].eq(0).all(axis=1).groupby(cells["method"]).transform("all")
        )
        best = cells["value"] == cells.groupby(columns)["value"].transform("max")
        places = cells.groupby(columns)["value"].transform("max").gt(1).map({False: 3, True: 1})
        shown = cells.assign(places=places, difference=cells["difference"].mask(is_reference))
        gap = " ({difference:+.{places}f} [{low:+.{places}f}, {high:+.{places}f}])"
        return cls.pivot(
            cells, "method", columns, formatted(shown, "{value:.{places}f}", gap), caption, bold=best
        )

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


def formatted(cells: pd.DataFrame, *patterns: str) -> pd.Series:
    """The patterns filled in from each row and joined. A pattern that names a missing value is left out.

    >>> formatted(pd.DataFrame({"ours": [0.5], "paper": [None]}), "{ours:.2f}", " ({paper:.2f})").tolist()
    ['0.50']
    """

    def text(row: dict[str, Any]) -> str:
        known = (p for p in patterns if all(pd.notna(row[name]) for name in re.findall(r"{(\w+)", p)))
        return "".join(pattern.format_map(row) for pattern in known)

    return pd.Series(map(text, cells.to_dict("records")), cells.index)


def marks(cells: pd.DataFrame, group: Any) -> pd.Series:
    """Howe's rule for bold type: the best `value` of each group, and all whose value ± `sd` overlaps its."""
    best = cells.loc[cells.groupby(group)["value"].transform("idxmax")]
    return cells["value"] + cells["sd"].fillna(0) >= (best["value"] - best["sd"].fillna(0)).to_numpy() - 1e-9


def printed_numbers(paper: str) -> pd.DataFrame:
    """The tables that a paper prints, from `papers/howe.csv` or `papers/niu.csv` beside the notebooks."""
    return pd.read_csv(shipped("notebooks") / "papers" / f"{paper}.csv")
