"""One window's side of the conversation with the page, the same in a notebook and in `repro find`."""

from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any

from repro.datasets.collection import content_id
from repro.datasets.folder import printable
from repro.errors import ReproError, worded
from repro.feedback import SAMPLERS
from repro.feedback.state import is_one_by_one
from repro.images import UnreadableImage, load_image
from repro.library import PhotoSearch, export
from repro.library.opening import last_used_in, new_search
from repro.library.saved import Bookmark, SavedSearch, SearchGone, unused_folder
from repro.library.thumbnails import jpeg
from repro.widgets.search_view import view

LARGE_SIDE = 1600
LARGEST_EXAMPLE = 200_000_000
BEAT_SECONDS = 0.15
"""How often the page is told that its server is alive, however busy that is."""

Message = dict[str, Any]


class Session:
    """Requests name pictures by content id and searches by turn, so a late one means what the user saw."""

    def __init__(self, photos: PhotoSearch) -> None:
        self.photos = photos
        self._turn = 0  # Counts the changes from one search to another.
        self._listing: Message = {"tab": "ranking", "page": 0, "filter": ""}
        self._upload = bytearray()

    def respond(self, request: Message) -> Message:
        """The reply to one request of the page. It never raises, since users do not read logs."""
        reply: Message = {"to": request.get("from")}
        try:
            if request["do"] in ("thumbnails", "enlarge"):
                found = self._pictures(request)
                return reply | {"pictures": {id_: b64encode(found[id_]).decode() for id_ in found}}
            reply |= self._act(request) or {}
        except Exception as error:
            reply["error"] = printable(worded(error))
            if isinstance(error, SearchGone):
                self._open(new_search(self.photos.place), is_named=False)
                reply["error"] += " This is a new, empty search."
        try:
            reply["view"] = view(self.photos, self._listing) | {"turn": self._turn}
            self._listing["page"] = reply["view"]["listing"]["page"]
        except Exception as error:
            reply.setdefault("error", printable(worded(error)))
        return reply

    def _act(self, request: Message) -> Message | None:
        photos = self.photos
        if request["do"] not in ("refresh", "list") and request.get("turn", self._turn) != self._turn:
            raise ReproError("Nothing was saved, since the page had turned to another search.")
        match request:
            case {"do": "refresh"}:
                photos.refresh()
            case {"do": "list", "listing": listing}:
                self._listing.update(listing)
            case {"do": "answer", "picture": id_, "answer": answer}:
                photos.answer({id_: answer}, {id_: request["point"]} if request.get("point") else None)
            case {"do": "rest", "grid": grid, "answer": answer}:
                photos.answer_rest(answer, grid)
            case {"do": "undo"}:
                step = photos.undo()
                return {"undone": list(step.answers)} if step else {"message": "There is nothing to undo."}
            case {"do": "upload", "start": start, "content": content}:
                self._upload[start:] = b64decode(content)
                if len(self._upload) > LARGEST_EXAMPLE:
                    self._upload = bytearray()
                    raise ReproError(f"An example may have at most {LARGEST_EXAMPLE // 10**6} MB.")
            case {"do": "example", "name": name}:
                content, self._upload = bytes(self._upload), bytearray()
                photos.add_example(name, content)
                if photos.has_regions:
                    self._listing.update(tab="answered", page=0)
                advice = " Under Answers, click the thing in it." * photos.has_regions
                return {"message": f"Added {printable(name)} as an example.{advice}"}
            case {"do": "plan"}:
                plan = photos.check.plan()
                return {"plan": {"cost": plan.cost, "bound": plan.best_bound}}
            case {"do": "check"}:
                photos.check.start()
            case {"do": "uncheck"}:
                photos.check.give_up()
            case {"do": "words", "words": words}:
                photos.set_words(words)
            case {"do": "configure", "settings": settings}:
                photos.configure(**settings)
            case {"do": "sampler", "sampler": name}:  # Only teaching consults the sampler.
                size = {"grid": 1} if name in SAMPLERS and is_one_by_one(SAMPLERS[name]) else {}
                photos.configure(sampler=name, goal="teach", **size)
            case {"do": "export", "destination": destination, "copies": copies}:
                if not destination.strip():
                    raise ReproError("Name a folder to export to.")
                summary = export(photos, destination.strip(), copies).summary()
                return {"message": summary + " (indexing is not finished)" * (not photos.indexer.complete)}
            case _:
                return self._manage(request)
        return None

    def _manage(self, request: Message) -> Message | None:
        """The requests about whole searches."""
        photos = self.photos
        match request:
            case {"do": "open", "key": key}:
                if not (saved := SavedSearch.at(Bookmark(key))).exists:
                    raise ReproError(f"There is no longer a search named {saved.name!r}.")
                self._open(saved)
                if (home := saved.settings.get("folder", photos.place)) != photos.place:
                    return {
                        "message": printable(f"This search was made in {home}. Its answers teach here too.")
                    }
            case {"do": "new", "name": name}:
                self._open(SavedSearch(unused_folder(name.strip())))
                photos.configure()  # Saves it, so that the name is taken.
            case {"do": "rename", "name": name}:
                photos.configure()
                photos.saved.rename(name.strip())
            case {"do": "delete"}:
                photos.refresh()
                deleted = photos.saved
                deleted.delete()
                self._open(last_used_in(photos.place), is_named=False)
                return {"message": printable(f"Deleted {deleted.name!r}. This is {photos.saved.name!r}.")}
            case _:
                raise ReproError(f"Unknown request {request.get('do')!r}.")
        return None

    def _open(self, saved: SavedSearch, is_named: bool = True) -> None:
        self._turn += 1
        self._listing.update(tab="ranking", page=0)
        self.photos.open(saved, is_named)

    def _pictures(self, request: Message) -> dict[str, bytes]:
        if request["do"] == "thumbnails":
            return self.photos.thumbnails(request["pictures"])
        id_ = request["picture"]
        if file := self.photos.file_of(id_):
            with suppress(UnreadableImage, OSError):
                image = load_image(file, LARGE_SIDE)
                if content_id(file) == id_:  # The name may have gone to another picture since.
                    return {id_: jpeg(image)}
        return self.photos.thumbnails([id_])
