"""The search widget: passes the page's requests to a `PhotoSearch`, and sends back what to show."""

import os
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets

from repro.datasets.folder import printable
from repro.errors import ReproError
from repro.images import load_image
from repro.library import PhotoSearch, export
from repro.library.thumbnails import jpeg
from repro.widgets.search_view import view

LARGE_SIDE = 1600
_PAGE = Path(__file__).with_name("page")


def find(
    folder: str | os.PathLike[str] | None = None, search: str | None = None, features: str | None = None
) -> "SearchWidget":
    """A widget to find every picture of one thing in `folder`; with none, in the demo pictures.

    It reopens the saved `search`, by default the last one used on the folder, and works on what is indexed
    so far. `features` are by default the search's own, or else the best that are installed.
    """
    return SearchWidget(PhotoSearch(folder, search, features, wait=False))


def whole_page(folder: str, search: str | None, features: str | None) -> Any:
    """`find` for a page of its own, which follows the system's theme and has no place for a traceback."""
    try:
        return SearchWidget(PhotoSearch(folder, search, features, wait=False), whole_page=True)
    except (ReproError, OSError) as error:
        return ipywidgets.Label(_worded(error))


class SearchWidget(anywidget.AnyWidget):
    """Each request names its pictures by content id, so a late one still means what the user saw."""

    # A notebook can load only one script, so the parts are joined here.
    _esm = "\n".join(
        (_PAGE / f"{part}.js").read_text("utf-8") for part in ("link", "tiles", "layout", "search")
    )
    _css = (_PAGE / "search.css").read_text("utf-8")
    whole_page = traitlets.Bool(False).tag(sync=True)

    def __init__(self, photos: PhotoSearch, whole_page: bool = False) -> None:
        super().__init__(whole_page=whole_page)
        self.photos = photos
        self._listing: dict[str, Any] = {"tab": "ranking", "page": 0, "filter": ""}
        self._upload = bytearray()
        self.on_msg(lambda _, request, buffers: self.send(*self.respond(request, buffers)))

    def respond(self, request: dict[str, Any], buffers: list[Any]) -> tuple[dict[str, Any], list[bytes]]:
        """The reply to one request of the page, with any pictures that go with it. It never raises."""
        reply: dict[str, Any] = {"to": request.get("from")}
        try:
            if request["do"] in ("thumbnails", "enlarge"):
                pictures = self._pictures(request)
                return {**reply, "pictures": list(pictures)}, list(pictures.values())
            reply["message"] = self._act(request, buffers)
        except Exception as error:  # A kernel's log is no place for what the user must know.
            reply["error"] = _worded(error)
        try:
            reply["view"] = view(self.photos, self._listing)
            self._listing["page"] = reply["view"]["listing"]["page"]
        except Exception as error:
            reply.setdefault("error", _worded(error))
        return reply, []

    def close(self) -> None:
        """Also stop indexing."""
        if hasattr(self, "photos"):
            self.photos.indexer.close()
        super().close()

    def _act(self, request: dict[str, Any], buffers: list[Any]) -> str | None:
        photos = self.photos
        match request:
            case {"do": "refresh"}:
                photos.refresh()
            case {"do": "answer", "picture": id_, "answer": answer}:
                photos.answer({id_: answer})
            case {"do": "rest", "grid": grid, "answer": answer}:
                if grid == photos.grid:  # Otherwise it is a second click, on a grid that is gone.
                    photos.answer_rest(answer)
            case {"do": "undo"}:
                photos.undo()
            case {"do": "upload", "start": start}:
                self._upload[start:] = bytes(buffers[0])
            case {"do": "example", "name": name}:
                content, self._upload = bytes(self._upload), bytearray()
                photos.add_example(name, content)
            case {"do": "words", "words": words}:
                photos.set_words(words)
            case {"do": "configure", "settings": settings}:
                photos.configure(**settings)
            case {"do": "open", "name": name}:
                photos.open(name)
                photos.configure()  # Makes it the search that this folder reopens with.
                self._listing.update(tab="ranking", page=0)
            case {"do": "list", "listing": listing}:
                self._listing.update(listing)
            case {"do": "export", "destination": destination, "copies": copies}:
                return _exported(photos, destination, copies)
            case _:
                raise ReproError(f"Unknown request {request.get('do')!r}.")
        return None

    def _pictures(self, request: dict[str, Any]) -> dict[str, bytes]:
        if request["do"] == "thumbnails":
            return self.photos.thumbnails(request["pictures"])
        file = self.photos.file_of(request["picture"])
        return {request["picture"]: jpeg(load_image(file, LARGE_SIDE))} if file else {}


def _exported(photos: PhotoSearch, destination: str, copies: bool) -> str:
    if not destination.strip():
        raise ReproError("Name a folder to export to.")
    done = export(photos, destination, copies)
    message = f"Exported {done.confirmed:,} confirmed and {done.predicted:,} predicted to {done.folder}"
    if done.problems:
        raise ReproError(f"{message}, but {len(done.problems):,} were not copied. {done.problems[0]}")
    return printable(message + ("" if photos.indexer.complete else " (indexing is not finished)"))


def _worded(error: Exception) -> str:
    return printable(str(error) if isinstance(error, ReproError) else f"{type(error).__name__}: {error}")
