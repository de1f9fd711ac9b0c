"""The search page as a notebook widget."""

import os
import threading
import time
from typing import Any

import anywidget

from repro.library import PhotoSearch
from repro.widgets.page import script, style
from repro.widgets.session import BEAT_SECONDS, Message, Session

_LEASE_SECONDS = 15


def find(
    folder: str | os.PathLike[str] | None = None, search: str | None = None, features: str | None = None
) -> SearchWidget:
    """A widget to find every picture of one thing in `folder`; with none, in the demo pictures.

    It works on what is indexed so far, while the rest is indexed in the background.

    Args:
        folder: The photos. By default the search's own folder, or else the demo pictures.
        search: The name of a saved search, new or old. By default the last one used on the folder.
        features: By default the search's own, or else the best that are installed.

    Examples:
        >>> widget = find(search="a widget")  # As the last line of a cell, `widget` shows the page.
        >>> len(widget.photos.grid)
        12
        >>> widget.close()
    """
    return SearchWidget(PhotoSearch(folder, search, features, wait=False))


class SearchWidget(anywidget.AnyWidget):
    """Carries messages between the page and its `Session`. `photos` is the search behind it."""

    _esm = script("in_notebook")
    _css = style()

    def __init__(self, photos: PhotoSearch) -> None:
        super().__init__()
        self.photos, self._session = photos, Session(photos)
        self._watched_until, self._heart = 0.0, threading.Thread()
        self.on_msg(self._receive)

    def close(self) -> None:
        """Also stop indexing."""
        self._watched_until = 0
        if hasattr(self, "photos"):
            self.photos.indexer.close()
            self.photos.close()
        super().close()

    def _receive(self, _widget: Any, request: Message, _buffers: Any) -> None:
        self._watched_until = float("inf")
        if not self._heart.is_alive():
            self._heart = threading.Thread(target=self._beat, daemon=True)
            self._heart.start()
        try:
            if request.get("do") == "leave":  # Its cell was run again, and the new widget may undo its steps.
                self.photos.close()
            elif request.get("do") != "watch":
                self.send(self._session.respond(request))
        finally:
            # Jupyter stores up the messages that no page receives, so beats end unless they are asked for.
            self._watched_until = time.monotonic() + _LEASE_SECONDS

    def _beat(self) -> None:
        while time.monotonic() < self._watched_until:
            self.send({"beat": True})
            time.sleep(BEAT_SECONDS)
