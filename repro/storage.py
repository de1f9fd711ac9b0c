"""Where files live, and how cached ones are kept whole and fresh."""

import ast
import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent


def cache_dir() -> Path:
    """The folder of everything that can be recomputed. `REPRO_CACHE` moves it."""
    folder = os.environ.get("REPRO_CACHE") or platformdirs.user_cache_dir("cbir-repro")
    return Path(folder).expanduser().absolute()


def shipped(folder: str) -> Path:
    """`notebooks`, `data_manifests` or `docs`: inside the package in a wheel, beside it in a checkout."""
    inside = PACKAGE / folder
    return inside if inside.is_dir() else PACKAGE.parent / folder


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch file that replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def code_version(*modules: str) -> str:
    """A digest of the named modules and of all that they import from this package.

    Comments, docstrings and layout do not count, so rewording one does not discard hours of indexing.
    """
    digests: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module not in digests:
            digests[module], imports = _read_module(module)
            pending += imports
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:16]


def _source_file(module: str) -> Path | None:
    stem = PACKAGE.parent.joinpath(*module.split("."))
    return next((file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()), None)


@cache
def _read_module(module: str) -> tuple[str, list[str]]:
    file = _source_file(module) or Path(__import__(module, fromlist=["_"]).__file__ or "")
    tree = ast.parse(file.read_bytes())
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.partition(".")[0] == "repro":
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                imports.append(submodule if _source_file(submodule) else node.module)
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    # These decide where and on which core work is done, never what comes out.
    plumbing = {"repro.errors", "repro.parallel", "repro.storage"}
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), sorted(set(imports) - plumbing)
