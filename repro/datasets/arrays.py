"""A collection from arrays that a user already has: feature vectors or small pictures, with labels."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from repro.datasets.collection import Collection, class_table
from repro.errors import ReproError


def from_arrays(X: Any, labels: Any, class_names: Any = None, name: str = "matrix") -> Collection:
    """A collection of the rows of `X`.

    Args:
        X: A feature matrix, a dict of several by name, or a uint8 stack of pictures.
        labels: A class per row, or a rows x classes table of booleans.
        class_names: Names for the classes in their sorted order, or for the table's columns.

    Examples:
        >>> from_arrays([[0.0], [1.0], [5.0]], ["cat", "cat", "dog"]).members("cat").tolist()
        [True, True, False]
    """
    arrays = dict(X) if isinstance(X, Mapping) else {"X": X}
    arrays = {key: value if sparse.issparse(value) else np.asarray(value) for key, value in arrays.items()}
    table = class_table(labels)
    names = [str(each) for each in (table if class_names is None else class_names)]
    if len(set(names)) != table.shape[1] or len(names) != table.shape[1]:
        raise ReproError(f"There are {table.shape[1]} classes but {len(set(names))} different class names.")
    for key, array in arrays.items():
        if array.shape[:1] != (len(table),):
            raise ReproError(f"There are {len(table):,} labels, but {key} has the shape {array.shape}.")
    members = table.to_numpy()
    if (members.sum(axis=1) == 1).all():
        classes: dict[str, Any] = {"labels": members.argmax(axis=1), "class_names": names}
    else:
        classes = {"keywords": dict(zip(names, members.T, strict=True))}
    vectors = {
        key: arrays[key] for key in sorted(arrays, key="X".__ne__) if arrays[key].ndim == 2
    }  # X first.
    stacks = [a for a in arrays.values() if a.dtype == np.uint8 and a.ndim > 2 and a.shape[3:] in ((), (3,))]
    if stacks:
        return Collection.from_pixels(name, stacks[0], vectors=vectors, **classes)
    if not vectors:
        raise ReproError(f"{name} needs a matrix of shape (rows, features), or a uint8 stack of pictures.")
    return Collection(name, (), [str(row) for row in range(len(table))], vectors=vectors, **classes)


def load_npz(file: Path) -> Collection:
    """The arrays `labels` (or `y`) and, optionally, `class_names`. Each other matrix is a representation."""
    try:
        with np.load(file.expanduser()) as archive:
            arrays = dict(archive)
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        hint = ". Save text with .astype(str)." if "Object arrays" in str(error) else ""
        raise ReproError(f"Cannot read {file}: {error}{hint}") from None
    if not (key := next((key for key in ("labels", "y") if key in arrays), None)):
        raise ReproError(f"{file} needs an array named labels. It has: {', '.join(arrays) or 'none'}.")
    labels, class_names = arrays.pop(key), arrays.pop("class_names", None)
    return from_arrays({key: a for key, a in arrays.items() if a.ndim > 1}, labels, class_names, file.stem)
