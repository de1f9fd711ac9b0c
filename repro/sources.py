"""Whose code a module is, and which version of it: this package's, an installed library's, or the user's."""

import ast
import dis
import hashlib
import re
import sys
import sysconfig
import time
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple

from repro.storage import PACKAGE

STARTED = time.time()
# These decide where and on which core work is done, never what comes out.
_PLUMBING = {
    f"repro.{name}"
    for name in (
        "by_value",
        "compiled",
        "database",
        "errors",
        "features.devices",
        "fingerprint",
        "parallel",
        "sources",
        "storage",
    )
}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


class Version(NamedTuple):
    """A digest of some code, and when the newest of its files was written."""

    digest: str
    modified: float


def is_users(module: str | None) -> bool:
    """Whether a module is a script, a notebook, or anything else that was not installed."""
    top = (module or "__main__").partition(".")[0]
    if top in ("repro", "__main__"):
        return top == "__main__"
    file = _top_file(top)
    if file is None:
        return top not in sys.stdlib_module_names
    return not (
        file.is_relative_to(_STANDARD_LIBRARY) or {"site-packages", "dist-packages"} & set(file.parts)
    )


def code_version(*modules: str) -> Version:
    """Of the named modules of this package, with all that they import from it.

    Comments, docstrings and layout do not count, so rewording one does not discard hours of indexing.
    """
    digest, files = _with_imports(modules)
    return Version(digest, max((file.stat().st_mtime for file in files), default=0))


def own_modules(package: str) -> list[str]:
    """A module of this package, with every module below it."""
    below = PACKAGE.parent.joinpath(*package.split(".")).rglob("[!_]*.py")
    return [package, *(".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts) for file in below)]


@cache
def library_version(top: str) -> Version:
    """Of an installed library. A version number would miss a package that was edited and installed again."""
    file = _top_file(top)
    if file is None or top in sys.stdlib_module_names:
        return Version(sys.version, 0)
    files = file.parent.rglob("*.py") if file.stem == "__init__" else [file]
    times = sorted(source.stat().st_mtime for source in files) or [0]
    return Version(_digest(times), times[-1])


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of a function, and of the functions and comprehensions inside it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions(constant)


def imported_inside(function: FunctionType) -> list[str]:
    """The modules that a function imports when it runs."""
    steps = [step for step in instructions(function.__code__) if step.opname != "EXTENDED_ARG"]
    return [
        resolve_name("." * level.argval + step.argval, function.__globals__.get("__package__"))
        for level, step in zip(steps, steps[2:], strict=False)
        if step.opname == "IMPORT_NAME"
    ]


def named_in_text(function: FunctionType) -> list[str]:
    """The globals that a function names inside strings, as in pandas' `query("row > @LIMIT")`."""
    texts = (step.argval for step in instructions(function.__code__) if isinstance(step.argval, str))
    return [name for text in texts for name in re.findall(r"@(\w+)", text) if name in function.__globals__]


def _top_file(top: str) -> Path | None:
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    if spec is None or spec.has_location:
        return Path(spec.origin or "") if spec else None
    return next((Path(folder, "__init__.py") for folder in spec.submodule_search_locations or ()), None)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _source_file(module: str) -> Path | None:
    stem = PACKAGE.parent.joinpath(*module.split("."))
    return next((file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()), None)


@cache
def _with_imports(modules: tuple[str, ...]) -> tuple[str, list[Path]]:
    trees: dict[str, str] = {}
    pending = list(modules)
    while pending:
        if (module := pending.pop()) not in trees:
            trees[module], imports = _read_module(module)
            pending += imports
    return _digest(sorted(trees.items())), [file for module in trees if (file := _source_file(module))]


@cache
def _read_module(module: str) -> tuple[str, list[str]]:
    tree = ast.parse(file.read_bytes() if (file := _source_file(module)) else b"")
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.partition(".")[0] == "repro":
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                imports.append(submodule if _source_file(submodule) else node.module)
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return _digest(ast.dump(tree)), sorted(set(imports) - _PLUMBING)
