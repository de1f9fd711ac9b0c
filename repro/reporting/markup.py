"""Markdown to HTML that needs no script and no network: equations become MathML, which browsers draw."""

import re
from collections.abc import Callable
from functools import cache

import mistune
from latex2mathml.converter import convert


def to_html(markdown: str, target: Callable[[str], str | None] = str) -> str:
    """`target` gives each link's address. Where it gives None, the link's text stands alone."""
    plugins = ["table", "math"]
    return str(mistune.create_markdown(renderer=_Renderer(target), plugins=plugins)(markdown))


def anchor(heading: str) -> str:
    """A heading's address within its page. It is JupyterLab's, so one link serves in both."""
    return re.sub(r"<[^>]*>", "", heading).strip().replace(" ", "-").replace('"', "")


class _Renderer(mistune.HTMLRenderer):
    def __init__(self, target: Callable[[str], str | None]) -> None:
        super().__init__(escape=False)
        self._target = target

    def heading(self, text: str, level: int, **_attributes: object) -> str:
        return f'<h{level} id="{anchor(text)}">{text}</h{level}>\n'

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return text if (target := self._target(url)) is None else super().link(text, target, title)

    def table(self, text: str) -> str:
        return f'<div class="scrolls" tabindex="0"><table>\n{text}</table></div>\n'

    def table_cell(self, text: str, align: str | None = None, head: bool = False) -> str:
        plain = re.sub(r"<[^>]*>", "", text)
        kind = "prose" if len(plain) > 40 else "number" if re.match(r"[-+−]?\d", plain) else "words"
        return f"<th>{text}</th>\n" if head else f'<td class="{kind}">{text}</td>\n'

    def block_math(self, text: str) -> str:
        return f'<span class="scrolls equation">{_mathml(text, "block")}</span>'

    def inline_math(self, text: str) -> str:
        return _mathml(text, "inline")


@cache
def _mathml(latex: str, display: str) -> str:
    try:
        mathml = convert(latex, display=display)
    except (
        Exception
    ):  # It has a type of error for each slip. One in a user's notebook must not cost the page.
        return f"<code>{mistune.escape(latex)}</code>"
    return re.sub("<mi>(ln|log|exp|max|min)</mi>", r'<mo lspace="0.17em" rspace="0.17em">\1</mo>', mathml)
