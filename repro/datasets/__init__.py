"""A name or a folder to a collection of pictures."""

import os
from collections.abc import Callable
from pathlib import Path

from repro.datasets import demo, published
from repro.datasets.collection import Collection

__all__ = ["DATASETS", "Collection", "load"]

DATASETS: dict[str, Callable[[], Collection]] = {
    "usps": published.usps,
    "corel10k": published.corel10k,
    "corel5k": published.corel5k,
    "digits": demo.digits,
    "crops": demo.crops,
}


def load(name: str | os.PathLike[str]) -> Collection:
    """A data set of `DATASETS`, downloaded if need be, or the pictures below a folder."""
    if isinstance(name, str) and name in DATASETS:
        return DATASETS[name]()
    from repro.datasets.folder import load_folder

    return load_folder(Path(name))
