"""A search over a folder of photos: indexing, saving by content id, reopening, thumbnails and export."""

from repro.library.export import export
from repro.library.photo_search import PhotoSearch
from repro.library.saved import SavedSearch, saved_searches

__all__ = ["PhotoSearch", "SavedSearch", "export", "saved_searches"]
