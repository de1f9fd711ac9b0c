"""An executed notebook, as the parts of a page: prose and results in view, and code folded away."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape, unescape
from pathlib import Path
from typing import Any

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from repro.reporting.markup import to_html

WIDGET = "application/vnd.jupyter.widget-view+json"


@dataclass
class Block:
    """Some HTML, or the code of consecutive cells."""

    html: str
    lines_of_code: int = 0


@dataclass
class NotebookPage:
    """`exhibits` are the saved tables and figures that it shows, from name to title."""

    name: str
    blocks: list[Block] = field(default_factory=list)
    exhibits: dict[str, str] = field(default_factory=dict)
    failed: bool = False
    stopped: bool = False  # by Ctrl+C, or because another notebook failed

    @classmethod
    def read(cls, file: Path, target: Callable[[str], str | None]) -> NotebookPage:
        """`target` is as for `to_html`."""
        page = cls(file.stem)
        try:
            cells = json.loads(file.read_bytes())["cells"]
        except ValueError:  # A run was killed while it wrote this one.
            cells, page.failed = [], True
        for cell in cells:
            if "papermill-error-cell-tag" in cell["metadata"].get("tags", ()):
                continue  # Its red banners would call a stop a failure.
            if cell["cell_type"] == "markdown":
                page.blocks.append(Block(to_html("".join(cell["source"]), target)))
            elif cell["cell_type"] == "code":
                page._add_code("".join(cell["source"]))
                page.blocks += [
                    Block(html) for each in cell["outputs"] if (html := page._output(each, target))
                ]
        return page

    @property
    def title(self) -> str:
        """Its first heading, as text."""
        return next((title for _, title in self._headings(1)), self.name)

    @property
    def sections(self) -> list[tuple[str, str]]:
        """The anchor and text of each second-level heading."""
        return self._headings(2)

    def _headings(self, level: int) -> list[tuple[str, str]]:
        found = re.findall(
            f'<h{level} id="(.*?)">(.*?)</h{level}>', "".join(block.html for block in self.blocks)
        )
        return [(unescape(anchor), unescape(re.sub("<[^>]*>", "", text))) for anchor, text in found]

    def _add_code(self, source: str) -> None:
        if not (self.blocks and self.blocks[-1].lines_of_code):
            self.blocks.append(Block(""))
        self.blocks[-1].html += highlight(source, PythonLexer(), HtmlFormatter(cssclass="code"))
        self.blocks[-1].lines_of_code += source.count("\n") + 1

    def _output(self, output: dict[str, Any], target: Callable[[str], str | None]) -> str:
        if output.get("ename") == "KeyboardInterrupt":
            self.stopped = True
            return '<p class="note">The run was stopped here.</p>'
        if output["output_type"] == "error":
            self.failed = True
            return _text(re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output["traceback"])))
        if output["output_type"] == "stream":
            text = "".join(output["text"])
            return "" if "\r" in text or text.isspace() else _text(text)  # Those are progress bars.
        data = {kind: "".join(content) for kind, content in output["data"].items()}
        if WIDGET in data:
            if "%|" in data.get("text/plain", ""):  # A progress bar again.
                return ""
            return '<p class="note">In JupyterLab, the notebook has interactive controls here.</p>'
        if exhibit := output["metadata"].get("text/html", {}).get("exhibit"):
            self.exhibits[exhibit["name"]] = exhibit["title"]
            return data["text/html"]
        for kind in ("text/markdown", "text/latex"):
            if kind in data:
                return to_html(data[kind], target)
        for kind in ("image/png", "image/jpeg"):
            if kind in data:
                return _scrolling(f'<img alt="A figure of the text" src="data:{kind};base64,{data[kind]}">')
        if html := data.get("text/html") or data.get("image/svg+xml"):
            return _scrolling(html)
        return _text(data.get("text/plain", ""))


def _scrolling(html: str) -> str:
    return f'<div class="scrolls" tabindex="0">{html}</div>'


def _text(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"
