"""Which folder, search and features are meant, when the user names only some of them."""

import os
from itertools import count
from pathlib import Path

from repro.datasets.folder import printable
from repro.errors import ReproError
from repro.features import networks
from repro.features.registry import FEATURES
from repro.features.store import VectorStore
from repro.library.gallery import place
from repro.library.indexer import Indexer
from repro.library.indexing import default_features
from repro.library.names import folded
from repro.library.saved import SavedSearch, saved_searches

DEMO = "crops"


def open_search(
    folder: str | os.PathLike[str] | None, name: str | None, features: str | None, wait: bool
) -> tuple[Indexer, SavedSearch]:
    """Fill in the defaults of `PhotoSearch`, and start indexing."""
    saved = None if name is None else SavedSearch(name).read()
    if folder is None:
        folder = saved.settings.get("folder", DEMO) if saved else DEMO
    where = place(folder)
    saved = saved or last_used_in(where)
    indexer = Indexer(where, VectorStore(features or features_for(saved, where)), wait)
    if features and saved.settings.get("features", features) != features and saved.home in (where, None):
        saved.configure({"features": features})
    return indexer, saved


def existing_search(name: str) -> SavedSearch:
    """The saved search of this name, read."""
    if not (saved := SavedSearch(name)).exists:
        names = ", ".join(printable(other.name) for other in saved_searches()[:8])
        raise ReproError(f"There is no saved search named {name!r}. The latest are: {names or 'none'}.")
    return saved.read()


def features_for(saved: SavedSearch, where: str = "") -> str:
    """The search's own features if they can be had here, or else the default."""
    name = saved.settings.get("features")
    if name in FEATURES and (networks.installed() or not FEATURES[name].model):
        return name
    return "classic" if where == DEMO else default_features()


def last_used_in(where: str) -> SavedSearch:
    """The search that was last used in this folder, or a new one."""
    searches = saved_searches()
    for saved in searches:
        try:
            saved.read()
        except ReproError, OSError:
            continue  # If it is the one, reading it again below says what is wrong.
    here = (saved for saved in searches if where in saved.used)
    return (max(here, key=lambda saved: saved.used[where], default=None) or new_search(where)).read()


def new_search(where: str) -> SavedSearch:
    """An empty search, named after the folder."""
    taken, stem = {folded(saved.name) for saved in saved_searches()}, Path(where).name[:40].strip()
    names = (f"{stem or 'search'} {number}".removesuffix(" 1") for number in count(1))
    return SavedSearch(next(name for name in names if folded(name) not in taken))
