"""The photo search as a notebook widget."""

from repro.widgets.search_widget import find

__all__ = ["find"]
