"""Pickle work for other processes, with the user's own code inside it.

A worker cannot import that code, or still holds it as it was before an edit.
"""

import io
import pickle
import sys
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from operator import getitem
from types import FunctionType, LazyImportType, ModuleType
from typing import Any

import cloudpickle

from repro.sources import imported_inside, is_users, named_in_text

_CACHED_FUNCTION = type(cache(len))
_registering = threading.Lock()


def dumps(value: Any) -> bytes:
    """The pickle of `value`. Raises what `pickle` raises for an object that cannot travel."""
    pickler = _Pickler(file := io.BytesIO())
    with _registering:
        try:
            pickler.dump(value)
        finally:
            for module in pickler.registered:
                cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.registered: list[ModuleType] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, LazyImportType):
            return getitem, ([value.resolve()], 0)
        if isinstance(value, ModuleType | FunctionType | type | _CACHED_FUNCTION):  # type: ignore[arg-type]
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            if is_users(name):
                if isinstance(value, _CACHED_FUNCTION):
                    return _cached, (value.__wrapped__, value.cache_parameters())
                if isinstance(value, FunctionType) and (own := [*filter(is_users, imported_inside(value))]):
                    raise pickle.PicklingError(f"{value.__name__} imports {own[0]} inside its body.")
                if isinstance(value, FunctionType) and (hidden := named_in_text(value)):
                    raise pickle.PicklingError(f"{value.__name__} names {hidden[0]} inside a string.")
                if name in sys.modules and name not in cloudpickle.list_registry_pickle_by_value():
                    cloudpickle.register_pickle_by_value(sys.modules[name])
                    self.registered.append(sys.modules[name])
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return lru_cache(**parameters)(function)
