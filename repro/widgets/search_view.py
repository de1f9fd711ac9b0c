"""What the page shows, as plain data for search.js."""

from typing import Any

from repro.datasets.folder import printable
from repro.feedback import GOALS, SAMPLERS
from repro.library import PhotoSearch, saved_searches
from repro.library.names import folded
from repro.library.replay import lost_note
from repro.library.results import Results

PAGE = 20
NOTES_SHOWN = 200
_WITHDRAWN = "The spot check does not count, since it was made on another set of pictures."


def view(photos: PhotoSearch, listing: dict[str, Any]) -> dict[str, Any]:
    """`listing` holds the results pane's `tab`, `page` and name `filter`."""
    indexer, answers = photos.indexer, list(photos.answers.values())
    notes = indexer.notes()
    if photos.lost and indexer.complete:
        notes = [lost_note(photos.lost), *notes]
    if photos.saved.words() and not indexer.store.feature.text:
        notes = [f"The words of this search are unused: {indexer.store.name} cannot read them.", *notes]
    by_folder = {saved.folder: saved for saved in [photos.saved, *saved_searches()]}
    searches = sorted(by_folder.values(), key=lambda saved: (folded(saved.name), saved.folder))
    shown = {
        "name": printable(photos.saved.name),
        "isSaved": photos.saved.exists,
        "bookmark": photos.saved.bookmark,
        "window": photos.window.id,
        "searches": [[saved.bookmark.key, printable(saved.name)] for saved in searches],
        "folder": printable(photos.place),
        "features": indexer.store.name,
        "pictures": len(photos.gallery or ()),
        "indexing": None if indexer.complete or not indexer.job else indexer.job.progress._asdict(),
        "failure": indexer.job and indexer.job.error and printable(indexer.job.error),
        "notes": notes[:NOTES_SHOWN] + ["More are listed by: repro index"] * (len(notes) > NOTES_SHOWN),
        "settings": {key: photos.settings[key] for key in ("sampler", "goal", "grid", "cutoff")},
        "samplers": list(SAMPLERS),
        "goals": GOALS,
        "words": photos.saved.words() if indexer.store.feature.text else None,
        "started": photos.started,
        "takesPoints": photos.has_regions,
        "canUndo": photos.can_undo,
        "counts": {answer: answers.count(answer) for answer in ("relevant", "irrelevant", "skip")},
        "listing": {**listing, "tiles": [], "pages": 1},
        "outlook": None,
    }
    if photos.gallery is None:
        shown["grid"] = _tiles(photos, None, photos.grid, outlined=False)
    else:
        results = photos.results()
        # A spot check must be answered without the model's hints.
        shown["grid"] = _tiles(photos, results, photos.grid, outlined=not photos.check.left)
        shown["listing"] = _listing(photos, results, **listing)
        shown["outlook"] = _outlook(photos, results)
    return shown


def _listing(photos: PhotoSearch, results: Results, tab: str, page: int, filter: str) -> dict[str, Any]:
    gallery = photos.gallery
    assert gallery is not None
    ids = gallery.collection.ids
    found_as: dict[str, str] = {}
    if tab == "answered":
        items: Any = list(reversed(photos.answers))
    elif tab == "files":
        wanted = folded(filter).replace("\\", "/")
        named = ((id_, name) for id_ in ids for name in reversed(gallery.files[id_]))
        found_as = {id_: name for id_, name in named if wanted in folded(name)}
        items = list(found_as)
    elif tab == "doubtful":
        items = photos.doubtful()
    elif tab == "confirmed":
        items = results.confirmed
    else:  # The confirmed ones would soon fill the first pages, where nothing would then ever move.
        items = results.ranking[len(results.confirmed) :] if photos.started else []
    pages = max(1, -(-len(items) // PAGE))
    page = min(max(page, 0), pages - 1)
    chosen = [item if isinstance(item, str) else ids[item] for item in items[page * PAGE : (page + 1) * PAGE]]
    tiles = _tiles(photos, results, chosen, names=found_as)
    return {"tab": tab, "page": page, "pages": pages, "filter": filter, "tiles": tiles}


def _tiles(
    photos: PhotoSearch,
    results: Results | None,
    ids: list[str],
    outlined: bool = True,
    names: dict[str, str] | None = None,
) -> list[dict[str, Any]]:
    row_of = photos.gallery.row_of if photos.gallery else {}
    rows = {id_: row_of[id_] for id_ in ids if id_ in row_of}
    maps = photos.search.matching_regions(rows.values()) if outlined else None
    matches = {} if maps is None else dict(zip(rows, maps.astype(int).tolist(), strict=True))
    points = photos.saved.points() if photos.has_regions else {}
    return [
        _tile(photos, results, id_, (names or {}).get(id_))
        | {"point": points.get(id_), "match": matches.get(id_)}
        for id_ in ids
    ]


def _tile(photos: PhotoSearch, results: Results | None, id_: str, name: str | None = None) -> dict[str, Any]:
    row = photos.gallery.row_of.get(id_) if photos.gallery else None
    return {
        "id": id_,
        "name": printable(name or photos.name_of(id_)),
        "files": len(photos.gallery.files.get(id_, ())) if photos.gallery else 0,
        "answer": photos.answers.get(id_),
        "outside": photos.file_of(id_) is None and photos.indexer.complete,
        "probability": float(results.probabilities[row])
        if results and row is not None and photos.started
        else None,
    }


def _outlook(photos: PhotoSearch, results: Results) -> dict[str, Any]:
    """What an export would hold, how wrong the model expects it to be, and whether to go on."""
    checked = photos.check.outcome(results)
    return {
        "confirmed": len(results.confirmed),
        "predicted": len(results.predicted),
        "doubtful": len(photos.doubtful()),
        "wrong": round(results.wrong),
        "cue": photos.progress_at(results)._asdict() if photos.started else None,
        "canCheck": photos.started and photos.indexer.complete and bool(photos.grid),
        "checking": bool(photos.check.left),
        "checked": checked.text if checked else _WITHDRAWN if photos.check.is_withdrawn else None,
    }
