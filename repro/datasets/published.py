"""USPS, Corel-10K, Corel-5K and PASCAL VOC 2007 as collections."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
lazy from scipy.io import loadmat

from repro.datasets.collection import Box, Collection
from repro.datasets.download import fetch
from repro.datasets.manifests import manifests


def usps() -> Collection:
    """11,000 digits of 16 x 16 pixels. The label is the digit."""
    (file,) = fetch(manifests()["usps"])
    data = loadmat(file)["data"]  # pixel (column-major) x picture x digit (1, 2, ..., 9, 0)
    pictures = np.ascontiguousarray(data.T.reshape(-1, 16, 16).transpose(0, 2, 1))
    labels = np.repeat(np.roll(np.arange(10), -1), data.shape[1])
    return Collection.from_pixels("usps", pictures, labels, list("0123456789"))


def corel10k() -> Collection:
    """100 classes of 100 photos. Row i is the data set's picture number i + 1."""
    manifest = manifests()["corel10k"]
    digests = fetch(manifest)
    files = sorted(digests, key=lambda file: int(file.stem.partition("_")[2]))
    labels = np.arange(len(files)) // 100
    return Collection("corel10k", files, [digests[file] for file in files], labels, manifest.class_names)


def corel5k() -> Collection:
    """50 CDs of 100 photos, with keywords. The label is the CD."""
    digests = fetch(manifests()["corel5k"])
    files = sorted((file for file in digests if file.suffix == ".jpeg"), key=lambda file: int(file.stem))
    discs, labels = np.unique([int(file.parent.name) for file in files], return_inverse=True)
    keywords = _keywords(files, files[0].parents[2] / "labels")
    ids = [digests[file] for file in files]
    return Collection("corel5k", files, ids, labels, [f"CD {disc}" for disc in discs], keywords)


def voc(name: str) -> Collection:
    """Everyday photos with boxes. A picture has the keyword of each thing in it that is not `difficult`."""
    digests = fetch(manifests()[name])
    files = sorted(file for file in digests if file.suffix == ".jpg")
    boxes = [_boxes(file.parents[1] / "Annotations" / f"{file.stem}.xml") for file in files]
    clear = [{box.name for box in each if not box.difficult} for each in boxes]
    keywords = {word: np.array([word in each for each in clear]) for word in sorted(set().union(*clear))}
    return Collection(name, files, [digests[file] for file in files], keywords=keywords, boxes=boxes)


def _boxes(file: Path) -> list[Box]:
    picture, boxes = ElementTree.parse(file), []
    size = [float(picture.findtext(f"size/{side}", "")) for side in ("width", "height")]
    for thing in picture.findall("object"):
        corners = [float(thing.findtext(f"bndbox/{key}", "")) for key in ("xmin", "ymin", "xmax", "ymax")]
        left, top, right, bottom = (
            np.subtract(corners, [1, 1, 0, 0]) / (size * 2)
        ).tolist()  # VOC counts from 1.
        difficult = thing.findtext("difficult") == "1"
        boxes.append(Box(thing.findtext("name", ""), left, top, right, bottom, difficult))
    return boxes


def _keywords(files: list[Path], folder: Path) -> dict[str, np.ndarray]:
    words = (folder / "words").read_text("ascii").split()
    row_of = {file.stem: row for row, file in enumerate(files)}
    present = np.zeros((len(words), len(files)), bool)
    for name in ("training_label", "test_label"):
        for line in (folder / name).read_text("ascii").strip().splitlines():
            picture, *numbers = line.split()
            present[[int(number) - 1 for number in numbers], row_of[picture]] = True
    return dict(zip(words, present, strict=True))
