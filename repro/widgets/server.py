"""The server of `repro find`: the search page on loopback, with a WebSocket for each window."""

import asyncio
import errno
import json
import logging
import secrets
import socket
import threading
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from tornado import httpserver, ioloop, netutil, web, websocket

from repro.datasets.folder import printable
from repro.errors import ReproError, worded
from repro.library import PhotoSearch, SavedSearch
from repro.library.indexer import Indexer
from repro.library.opening import last_used_in, new_search
from repro.library.saved import Bookmark
from repro.library.windows import Window
from repro.widgets import access
from repro.widgets.page import script, style
from repro.widgets.session import BEAT_SECONDS, Message, Session

_PORTS_TRIED = 50
_PAGE = """<!doctype html>
<html lang="en" class="rf-whole-page">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Find pictures</title>
<link rel="icon" href="data:,">
<style nonce="{nonce}">{style}</style>
<body><script type="module" nonce="{nonce}">{script}</script>"""
_POLICY = (
    "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:;"
    " connect-src 'self' ws://{host}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class Site:
    """What all windows share. One thread does their work in turn, which leaves this one free to beat."""

    def __init__(self, indexer: Indexer, named: SavedSearch | None, token: str) -> None:
        self.indexer, self._named, self.token = indexer, named, token
        self.ticket: str | None = secrets.token_hex(24)
        self.worker = ThreadPoolExecutor(1)
        self._open: set[PhotoSearch] = set()

    def open_window(self, request: Message) -> tuple[Session, str | None]:
        """A session on the search that the page was showing, if any, and what went wrong with that."""
        problem, place, is_named = None, self.indexer.place, True
        with suppress(ReproError, OSError):  # If the folder is away, what was read of it still serves.
            self.indexer = self.indexer.renewed()
        try:
            if request.get("bookmark"):
                saved = SavedSearch.at(Bookmark(*request["bookmark"]))
                is_named = saved.exists or bool(self._named and self._named.folder == saved.folder)
            elif self._named:
                saved = SavedSearch.at(self._named.bookmark)
            else:
                saved, is_named = last_used_in(place), False
        except (ValueError, TypeError, OSError) as error:
            problem = printable(f"{worded(error)} This is a new, empty search.")
            saved, is_named = new_search(place), False
        photos = PhotoSearch.sharing(self.indexer, saved, Window(str(request.get("window"))), is_named)
        if request.get("grid") and not problem:
            photos.grid = request["grid"]
        self._open.add(photos)
        return Session(photos), problem

    def close_window(self, photos: PhotoSearch) -> None:
        self._open.discard(photos)
        photos.close()

    def close(self) -> None:
        """Stop indexing, finish the work in hand, and close the windows that are left."""
        self.indexer.close()
        self.worker.shutdown()
        for photos in [*self._open]:
            self.close_window(photos)


class Guarded(web.RequestHandler):
    """Refuses other sites, and anyone without the token."""

    def initialize(self, site: Site) -> None:
        self.site = site

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Content-Type", "text/plain; charset=utf-8")

    def prepare(self) -> None:
        if not (access.is_local(self.request.host, self.request.headers.get("Origin")) and self.is_allowed()):
            self.set_status(403)
            self.finish("Open the whole address that `repro find` printed in the terminal.")

    def is_allowed(self) -> bool:
        return access.matches(self.get_query_argument("token", ""), self.site.token)


class Page(Guarded):
    def get(self) -> None:
        nonce = secrets.token_hex(16)
        self.set_header("Content-Type", "text/html; charset=utf-8")
        self.set_header("Content-Security-Policy", _POLICY.format(nonce=nonce, host=self.request.host))
        self.write(_PAGE.format(nonce=nonce, style=style(), script=script("standalone")))


class Ticket(Guarded):
    """Every user of a machine can read a browser's command line, so that gets an address that works once."""

    def is_allowed(self) -> bool:
        return access.matches(self.get_query_argument("ticket", ""), self.site.ticket)

    def get(self) -> None:
        self.site.ticket = None
        self.redirect(f"/?token={self.site.token}")


class Proof(Guarded):
    """Lets a waiting page tell its server from whatever else takes the port, before it sends the token."""

    def is_allowed(self) -> bool:
        return True

    def get(self) -> None:
        self.write(access.signed(self.site.token, self.get_query_argument("challenge")))


class Socket(Guarded, websocket.WebSocketHandler):
    """One window."""

    session: Session | None = None

    def open(self, *_: str, **__: str) -> None:
        self.set_nodelay(True)
        self._heart = ioloop.PeriodicCallback(lambda: self._send({"beat": True}), 1000 * BEAT_SECONDS)
        self._heart.start()

    async def on_message(self, message: str | bytes) -> None:
        self._send(await asyncio.wrap_future(self.site.worker.submit(self._respond, json.loads(message))))

    def on_close(self) -> None:
        if hasattr(self, "_heart"):
            self._heart.stop()
            with suppress(RuntimeError):  # The server is ending.
                self.site.worker.submit(self._end)

    def _respond(self, request: Message) -> Message:
        if self.session:
            return self.session.respond(request)
        try:
            self.session, problem = self.site.open_window(request)
        except Exception as error:
            return {"to": request.get("from"), "error": printable(worded(error))}
        return self.session.respond(request) | ({"error": problem} if problem else {})

    def _end(self) -> None:
        if self.session:
            self.site.close_window(self.session.photos)
            self.session = None

    def _send(self, message: Message) -> None:
        with suppress(websocket.WebSocketClosedError):
            self.write_message(message).add_done_callback(lambda sent: sent.cancelled() or sent.exception())


def serve(indexer: Indexer, named: SavedSearch | None, port: int, browser: bool) -> None:
    """Run until interrupted. A new window opens the `named` search, or else the folder's last."""
    logging.getLogger("tornado.access").disabled = True  # It would print the token of a refused request.
    site = None
    try:
        sockets, port = _bind(port)
        site = Site(indexer, named, access.token_for(indexer.place, port))
        asyncio.run(_run(site, sockets, f"http://127.0.0.1:{port}", browser))
    except KeyboardInterrupt:
        pass
    finally:
        (site or indexer).close()


def _bind(first: int) -> tuple[list[socket.socket], int]:
    for port in range(first, min(first + _PORTS_TRIED, 2**16)):
        try:
            return netutil.bind_sockets(port, "127.0.0.1"), port
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise ReproError(f"Cannot listen on port {port}: {error.strerror}.") from None
    raise ReproError(f"The ports from {first} on are all taken. Choose another --port.")


async def _run(site: Site, sockets: list[socket.socket], address: str, browser: bool) -> None:
    handlers: dict[str, Any] = {"/": Page, "/open": Ticket, "/proof": Proof, "/socket": Socket}
    application = web.Application([(path, handler, {"site": site}) for path, handler in handlers.items()])
    httpserver.HTTPServer(application, max_body_size=1024).add_sockets(sockets)
    print(f"Open {address}/?token={site.token}", flush=True)
    if browser:
        threading.Thread(
            target=webbrowser.open, args=[f"{address}/open?ticket={site.ticket}"], daemon=True
        ).start()
    await asyncio.Event().wait()
