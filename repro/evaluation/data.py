"""What the protocols accept as data: a matrix with labels, a collection, a folder or an .npz file."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from repro import datasets, features
from repro.datasets.collection import Box, Collection, class_table
from repro.errors import ReproError
from repro.feedback.pool import Pool


def labelled_pool(X: Any, labels: Any, feature: Any = None) -> tuple[Pool, pd.DataFrame]:
    """The feature matrix, and a rows x classes table of booleans."""
    if isinstance(X, str | os.PathLike | Collection):
        collection = datasets.load(X)
        labels = collection.classes if labels is None else labels
        X = features.extract(collection, feature or next(iter(collection.vectors), "classic"))
    elif labels is None or feature is not None:
        raise ReproError("A matrix needs its labels, and no features: those are for pictures.")
    pool, classes = X if isinstance(X, Pool) else Pool(X), class_table(labels)
    if len(classes) != len(pool):
        raise ReproError(f"There are {len(pool):,} rows but {len(classes):,} labels.")
    return pool, classes


def largest_boxes(boxes: Sequence[Sequence[Box]], classes: pd.DataFrame) -> list[dict[int, Box]]:
    """For each class: the largest box in each row that has any. It is a difficult one only if all are."""
    if len(boxes) != len(classes):
        raise ReproError(f"There are {len(classes):,} rows but boxes for {len(boxes):,}.")
    found: dict[str, dict[int, Box]] = {name: {} for name in classes}
    for row, each in enumerate(boxes):
        for box in sorted(each, key=lambda box: (not box.difficult, box.area)):
            found.get(box.name, {})[row] = box
    return list(found.values())


def usable_classes(classes: pd.DataFrame, inside: int, outside: int) -> np.ndarray:
    """The numbers of the classes with enough rows inside and outside them. It says which are left out."""
    sizes = classes.sum().to_numpy()
    usable, need = (
        (sizes >= inside) & (len(classes) - sizes >= outside),
        f"{inside} rows, and {outside} outside it",
    )
    if not usable.any():
        raise ReproError(f"A class needs at least {need}. The largest has {sizes.max()} of {len(classes)}.")
    if small := [str(name) for name in classes.columns[~usable]]:
        names = ", ".join(small[:5] + ["..."] * (len(small) > 5))
        print(f"Classes left out, since one needs at least {need}: {len(small)} ({names})", file=sys.stderr)
    return np.flatnonzero(usable)


def named(methods: Any) -> Mapping[str, Any]:
    """The methods, if they are a dict of some."""
    if not isinstance(methods, Mapping) or not methods:
        raise ReproError(f"methods must be a dict from names to methods, not {methods!r:.80}.")
    return methods


def long_table(keys: pd.DataFrame, measured: list[pd.DataFrame]) -> pd.DataFrame:
    """From a column per metric to `metric` and `value`. An undefined value gets no row."""
    wide = pd.concat(measured, ignore_index=True)
    if wide.isna().all(axis=None):
        raise ReproError(f"The metrics gave nothing but NaN: {', '.join(map(str, wide))}.")
    rows, columns = np.nonzero(wide.notna().to_numpy())
    table = keys.take(rows).reset_index(drop=True)
    return table.assign(metric=wide.columns.take(columns), value=wide.to_numpy(float)[rows, columns])
