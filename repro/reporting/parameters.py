"""A notebook's parameters. Their names and types are those of its parameters cell, and of nothing else."""

import ast
import typing
from pathlib import Path
from typing import Any

import nbformat
import pydantic
import yaml

from repro.errors import ReproError

_TYPE_NAMES = {"Literal": typing.Literal} | {
    n: getattr(pydantic, n) for n in ("NonNegativeInt", "PositiveInt")
}


def declared_in(cell: str) -> dict[str, Any]:
    """The variables that a cell sets, with their annotated types."""
    found: dict[str, Any] = {}
    for node in ast.parse(cell).body:
        if isinstance(node, ast.Assign):
            found[ast.unparse(node.targets[0])] = Any
        elif isinstance(node, ast.AnnAssign):
            try:
                found[ast.unparse(node.target)] = eval(ast.unparse(node.annotation), dict(_TYPE_NAMES))
            except NameError:  # A type that only the notebook imports goes unchecked.
                found[ast.unparse(node.target)] = Any
    return found


def declared(notebook: Path) -> dict[str, Any]:
    """The notebook's parameters, with their types."""
    cells = nbformat.read(notebook, as_version=4).cells
    return declared_in(
        "\n".join(cell.source for cell in cells if "parameters" in cell.metadata.get("tags", ()))
    )


def parsed(name: str, value: Any, kind: Any) -> Any:
    """A parameter, perhaps typed on a command line, as a value of its type."""
    if any(typing.get_origin(each) is list for each in (kind, *typing.get_args(kind))):
        readings = [as_list(value)]
    else:  # Text stays text where it may, so that a folder can be called 2027.
        readings = [value, _from_text(value)][:: -1 if kind is Any else 1]
    for reading in readings:
        try:
            return pydantic.TypeAdapter(kind).validate_python(reading, strict=True)
        except pydantic.ValidationError as error:
            problem = error.errors()[0]["msg"]
    raise ReproError(f"Bad parameter {name}={reading!r}: {problem}.")


def as_list(value: Any) -> Any:
    """Names from text such as `[heron, wren]` or `heron`. A name like 7 or no stays text."""
    found = _from_text(value, yaml.BaseLoader) if isinstance(value, str) else value
    return [str(found)] if isinstance(found, str | int) else found


def _from_text(value: Any, loader: Any = yaml.SafeLoader) -> Any:
    try:
        return yaml.load(value, loader) if isinstance(value, str) else value
    except yaml.YAMLError:
        return value
