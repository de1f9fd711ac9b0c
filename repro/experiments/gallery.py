"""Pictures and their feature vectors, for the tour."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import pairwise_distances

from repro.datasets.collection import Collection


def picture_rows(collection: Collection, rows: dict[str, Sequence[int] | np.ndarray]) -> Figure:
    """One captioned line of pictures for each entry of `rows`."""
    width = max(map(len, rows.values()))
    figure = Figure(figsize=(1.15 * width + 1.2, 0.95 * len(rows)), layout="constrained")
    lines = figure.subplots(len(rows), width, squeeze=False)
    for line, (caption, shown) in zip(lines, rows.items(), strict=True):
        for axes in line:
            axes.axis("off")
        for axes, row in zip(line, shown, strict=False):
            axes.imshow(collection.image(int(row), 128))
        line[0].annotate(caption, (-0.1, 0.5), xycoords="axes fraction", ha="right", parse_math=False)
    return figure


def class_samples(collection: Collection, classes: int = 6, each: int = 8) -> Figure:
    """The first pictures of the first classes."""
    names = enumerate(collection.class_names[:classes])
    return picture_rows(
        collection, {name: np.flatnonzero(collection.labels == i)[:each] for i, name in names}
    )


def nearest(matrix: Any, row: int, count: int = 8) -> np.ndarray:
    """The rows nearest to `row`, itself first."""
    distances = pairwise_distances(matrix[[row]], matrix)[0]
    distances[row] = -1
    return np.argsort(distances, kind="stable")[:count]
