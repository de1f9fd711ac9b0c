"""A notebook's parameters. Their names and types are those of its parameters cell, and of nothing else."""

import ast
import json
import typing
from importlib import import_module
from pathlib import Path
from typing import Any

import pydantic
import yaml
lazy from IPython.core.inputtransformer2 import TransformerManager

from repro.errors import ReproError


def assignments(cell: str) -> dict[str, ast.expr | None]:
    """The variables that a cell sets, with their annotations."""
    nodes = ast.parse(cell).body
    plain = {ast.unparse(node.targets[0]): None for node in nodes if isinstance(node, ast.Assign)}
    return plain | {
        ast.unparse(node.target): node.annotation for node in nodes if isinstance(node, ast.AnnAssign)
    }


def declared(notebook: Path) -> dict[str, Any]:
    """The notebook's parameters, with their types. One without an annotation may be anything."""
    earlier: list[ast.stmt] = []
    # Importing nbformat would add two seconds to every notebook.
    for cell in json.loads(notebook.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if "parameters" in cell["metadata"].get("tags", ()):
            return {name: _type(annotation, earlier) for name, annotation in assignments(source).items()}
        if cell["cell_type"] == "code":
            earlier += ast.parse(TransformerManager().transform_cell(source)).body
    return {}


def _type(annotation: ast.expr | None, earlier: list[ast.stmt]) -> Any:
    """The annotation's value, with the names in it imported as the notebook imports them."""
    if annotation is None:
        return Any
    used = {node.id for node in ast.walk(annotation) if isinstance(node, ast.Name)}
    imports = [
        (node.module, a.name) for node in earlier if isinstance(node, ast.ImportFrom) for a in node.names
    ]
    try:
        return eval(
            ast.unparse(annotation), {n: getattr(import_module(f"{m}"), n) for m, n in imports if n in used}
        )
    except NameError, ImportError:
        return Any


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
