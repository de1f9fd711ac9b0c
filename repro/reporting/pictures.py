"""Pictures of a collection, as a figure."""

from collections.abc import Mapping
from typing import Any

lazy import matplotlib.pyplot as plt

from repro.datasets.collection import Collection


def picture_rows(collection: Collection, rows: Mapping[str, Any]) -> Any:
    """A figure with one captioned line of pictures for each entry of `rows`."""
    width = max(map(len, rows.values()))
    size = (1.15 * width + 1.2, 0.95 * len(rows))
    figure, lines = plt.subplots(len(rows), width, figsize=size, layout="constrained", squeeze=False)
    for line, (caption, shown) in zip(lines, rows.items(), strict=True):
        for axes in line:
            axes.axis("off")
        for axes, row in zip(line, shown, strict=False):
            axes.imshow(collection.image(int(row), 128))
        line[0].annotate(caption, (-0.1, 0.5), xycoords="axes fraction", ha="right", parse_math=False)
    return figure
