"""A name, a folder or arrays to a collection of pictures."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from repro.datasets import demo, published
from repro.datasets.arrays import from_arrays, load_npz
from repro.datasets.collection import Collection
lazy from repro.datasets.folder import load_folder

__all__ = ["DATASETS", "Collection", "from_arrays", "load"]

DATASETS: dict[str, Callable[[], Collection]] = {
    "usps": published.usps,
    "corel10k": published.corel10k,
    "corel5k": published.corel5k,
    "voc2007": partial(published.voc, "voc2007"),
    "voc2007_trainval": partial(published.voc, "voc2007_trainval"),
    "digits": demo.digits,
    "crops": demo.crops,
}


def load(name: str | os.PathLike[str] | Collection) -> Collection:
    """A collection of pictures, with their classes where those are known.

    Args:
        name: A name in `DATASETS`, which is downloaded if need be; a folder of pictures; or an .npz file.

    Examples:
        >>> digits = load("digits")
        >>> len(digits), len(digits.class_names)
        (1797, 10)
    """
    if isinstance(name, Collection):
        return name
    if isinstance(name, str) and name in DATASETS:
        return DATASETS[name]()
    if Path(name).suffix.lower() == ".npz":
        return load_npz(Path(name))
    return load_folder(Path(name))
