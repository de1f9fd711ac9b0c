"""The page's script and style. A notebook can load only one script, so the parts are joined here."""

from pathlib import Path

_FOLDER = Path(__file__).parent
_COMMON = ("link", "notices", "overlay", "tiles", "layout", "keys", "controls", "search")


def script(start: str) -> str:
    """The common parts, and then the one that starts the page: `in_notebook` or `standalone`."""
    return "\n".join((_FOLDER / f"{part}.js").read_text("utf-8") for part in (*_COMMON, start))


def style() -> str:
    """The style sheet."""
    return (_FOLDER / "search.css").read_text("utf-8")
