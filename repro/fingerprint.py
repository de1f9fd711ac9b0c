"""A cache key for any object, which covers what the object is and all that it calls.

A user's function counts with its compiled code, its defaults, and every global or enclosed value that it
names, and so on through its helpers. Code of this package or of a library counts by name and version.
"""

import annotationlib
import copyreg
import hashlib
import io
import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from types import BuiltinFunctionType, CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from repro import sources

# Code that mentions these can reach what no key can see: files, the environment, or names made at run time.
_DYNAMIC = {"__import__", "eval", "exec", "get_ipython", "globals", "input", "open", "vars"}
_OUTSIDE = re.compile(
    r"(im)?read(?!y).*|(np|json_|torch_)?load.*|.*from_?(file|pretrained|txt)|open.*|(url|f)open|memmap"
    r"|argv|stdin|parse_(known_)?args|environ.*|getenv|import_module|modules|__globals__|_getframe|currentframe"
    r"|glob|rglob|listdir|iterdir|scandir|connect|create_model|pipeline|subprocess|requests"
)
_CLASS_BOOKKEEPING = {"__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"}
_CLASS_BOOKKEEPING |= {"__annotate_func__", "__annotations_cache__"}


class _NoSafeKey(Exception):
    pass


def fingerprint(value: Any) -> str | None:
    """A digest that changes whenever `value` could behave differently, or None if that cannot be known."""
    try:
        return _Walk().digest(value)
    except _NoSafeKey, TypeError, ValueError, ImportError, RecursionError, RuntimeError, AttributeError:
        return None  # The others are how objects refuse to be pickled.


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}  # Holding each object keeps its id from being reused.

    def digest(self, value: Any, in_users_code: bool = False) -> str:
        if isinstance(value, LazyImportType):  # It counts as what it stands for, used yet or not.
            value = value.resolve()
        if value is None or value is ... or type(value) in (bool, int, float, complex, str, bytes):
            if in_users_code and isinstance(value, str) and os.path.isfile(os.path.expanduser(value)):  # noqa: PTH111, PTH113
                raise _NoSafeKey
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "a cycle through " + str(len(self._seen))
            inside = in_users_code or sources.is_users(_home(value))
            total = hashlib.sha256(type(value).__name__.encode())
            for part in self._parts(value):
                total.update(
                    part if isinstance(part, memoryview) else f"{self.digest(part, inside)},".encode()
                )
            self._seen[id(value)] = value, total.hexdigest()[:32]
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Iterator[Any]:
        if type(value) in (list, tuple):
            yield from value
        elif type(value) in (dict, frozendict):
            yield from value.items()
        elif type(value) in (set, frozenset):
            yield from sorted(self.digest(member, True) for member in value)
        elif type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            yield from (
                str(value.dtype),
                value.shape,
                np.ascontiguousarray(value).ravel().view(np.uint8).data,
            )
        elif hasattr(type(value), "untyped_storage"):  # A torch tensor pickles with its address in memory.
            yield from (str(value.dtype), value.device.type, value.detach().cpu().double().numpy())
        elif isinstance(value, os.PathLike | io.IOBase):
            raise _NoSafeKey
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_flags)
            yield from (value.co_argcount, value.co_kwonlyargcount, value.co_exceptiontable)
        elif isinstance(value, ModuleType):
            yield from _module_parts(value)
        elif isinstance(value, FunctionType):
            yield from _function_parts(value)
        elif isinstance(value, type):
            yield from _class_parts(value)
        elif isinstance(value, cached_property):
            yield value.func
        elif "__wrapped__" in getattr(value, "__dict__", ()):  # Such as functools.cache and numba.njit.
            yield from (type(value), value.__wrapped__)
            if sources.is_users(type(value).__module__):
                yield vars(value)
        elif isinstance(value, BuiltinFunctionType) and isinstance(value.__self__, ModuleType | None):
            yield from (value.__qualname__, _version(value.__module__ or "builtins"))
        else:
            yield from _pickled_parts(value)


def _home(value: Any) -> str | None:
    if isinstance(value, FunctionType):  # `__module__` may be that of a function which this one wraps.
        return value.__globals__.get("__name__")
    if isinstance(value, ModuleType):
        return value.__name__
    return (value if isinstance(value, type) else type(value)).__module__


def _version(module: str, whole: bool = False) -> str:
    top = module.partition(".")[0]
    if sources.is_users(module):  # Compiled code of the user's own.
        raise _NoSafeKey
    if top == "repro":
        version = sources.code_version(*(sources.own_modules(module) if whole else [module]))
    else:
        version = sources.library_version(top)
    if version.modified > sources.STARTED:  # The files may no longer be what this process runs.
        raise _NoSafeKey
    return version.digest


def _module_parts(module: ModuleType) -> Iterator[Any]:
    yield module.__name__
    if sources.is_users(module.__name__):
        yield {name: member for name, member in vars(module).items() if not name.startswith("__")}
    else:
        yield _version(module.__name__, whole=True)


def _function_parts(function: FunctionType) -> Iterator[Any]:
    home = _home(function)
    if home and not sources.is_users(home):
        yield from (home, function.__code__.co_qualname, _version(home))
        if _OUTSIDE.fullmatch(function.__name__):
            raise _NoSafeKey
        importable = getattr(sys.modules.get(function.__module__), function.__qualname__, None) is function
        if importable and not sources.is_users(function.__module__):  # Otherwise it may wrap the user's code.
            return
    else:
        steps = list(sources.instructions(function.__code__))
        names = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
        members = (
            step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
        )
        if (
            _DYNAMIC.intersection(names)
            or sources.named_in_text(function)
            or any(map(_OUTSIDE.fullmatch, members))
        ):
            raise _NoSafeKey
        yield function.__code__
        yield {name: function.__globals__[name] for name in names if name in function.__globals__}
        yield [import_module(name) for name in sources.imported_inside(function)]
    yield from (function.__defaults__, function.__kwdefaults__, vars(function))
    yield [cell.cell_contents for cell in function.__closure__ or ()]


def _class_parts(kind: type) -> Iterator[Any]:
    yield from (kind.__module__, kind.__qualname__)
    if sources.is_users(kind.__module__):
        yield from (kind.__bases__, annotationlib.get_annotations(kind, format=annotationlib.Format.STRING))
        yield {name: member for name, member in vars(kind).items() if name not in _CLASS_BOOKKEEPING}
    else:
        yield _version(kind.__module__)


def _pickled_parts(value: Any) -> Iterator[Any]:
    reducer = cloudpickle.Pickler.dispatch_table.get(type(value)) or copyreg.dispatch_table.get(type(value))
    recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(recipe, str):  # The name of a global, such as a NumPy ufunc.
        yield from (recipe, _version(getattr(value, "__module__", None) or type(value).__module__))
    else:
        yield type(value)
        yield from (list(part) if isinstance(part, Iterator) else part for part in recipe)
