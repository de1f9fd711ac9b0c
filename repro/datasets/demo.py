"""Small collections made from pictures that scikit-learn and scikit-image install."""

from functools import cache
from importlib.metadata import files

import numpy as np
from PIL import Image
lazy from sklearn.datasets import load_digits

from repro.datasets.collection import Box, Collection

PHOTOGRAPHS = {
    "astronaut": "astronaut.png",
    "brick": "brick.png",
    "cat": "chelsea.png",
    "cameraman": "camera.png",
    "coffee": "coffee.png",
    "coins": "coins.png",
    "motorcycle": "motorcycle_left.png",
    "grass": "grass.png",
    "rocket": "rocket.jpg",
    "gravel": "gravel.png",
    "galaxies": "hubble_deep_field.jpg",
    "tissue": "ihc.png",
}
CROPS_PER_PHOTOGRAPH = 50
CROP_SIZE = (128, 96)


def digits() -> Collection:
    """scikit-learn's 1,797 digits of 8 x 8 pixels."""
    data = load_digits()
    pictures = np.round(data.images * 255 / 16).astype(np.uint8)
    return Collection.from_pixels("digits", pictures, data.target, list("0123456789"))


def crops() -> Collection:
    """Overlapping crops of twelve photographs, a class per photograph."""
    labels = np.repeat(np.arange(len(PHOTOGRAPHS)), CROPS_PER_PHOTOGRAPH)
    return Collection.from_pixels("crops", _cropped().copy(), labels, list(PHOTOGRAPHS))


@cache
def _cropped() -> np.ndarray:
    random = np.random.default_rng(0)
    # Read as files, wherever they are installed: scikit-image's own loaders may go to the network.
    installed, pictures = {file.name: file for file in files("scikit-image") or ()}, []
    for name in PHOTOGRAPHS.values():
        with Image.open(str(installed[name].locate())) as opened:
            photograph = opened.convert("RGB")
        for _ in range(CROPS_PER_PHOTOGRAPH):
            width = random.uniform(0.2, 0.55) * min(photograph.size)
            height = width * CROP_SIZE[1] / CROP_SIZE[0]
            left, top = random.uniform(0, [photograph.width - width, photograph.height - height])
            pictures.append(photograph.resize(CROP_SIZE, box=(left, top, left + width, top + height)))
    return np.array(pictures)


def collages(seed: int = 0, count: int = 300) -> Collection:
    """Made-up clutter: 4 x 4 tiles, of which one is a digit from 0 to 4 and the others are shuffled pixels.

    Its vectors `tiles` are laid out like the raw ones of `dinov2_regions`, with each tile as a region.
    """
    random, source = np.random.default_rng(seed), digits()
    assert source.labels is not None
    pixels = np.array(source.sources, np.float32).reshape(-1, 64)
    shown, places = random.choice(np.flatnonzero(source.labels < 5), count), random.integers(16, size=count)
    tiles = random.permuted(pixels[random.integers(len(pixels), size=(count, 16))], axis=2)
    tiles[np.arange(count), places] = pixels[shown]
    tiles /= np.linalg.norm(tiles, axis=2, keepdims=True)
    tile_map = np.tile(np.arange(16).reshape(4, 4).repeat(6, axis=0).repeat(6, axis=1).ravel(), (count, 1))
    raw = np.hstack([tiles.mean(axis=1), tiles.std(axis=1), tiles.reshape(count, -1), tile_map])
    corners = np.column_stack([places % 4, places // 4, places % 4 + 1, places // 4 + 1]) / 4
    boxes = [
        [Box(str(digit), *box)] for digit, box in zip(source.labels[shown], corners.tolist(), strict=True)
    ]
    ids = [f"{seed}-{row}" for row in range(count)]
    return Collection(
        "collages", (), ids, source.labels[shown], list("01234"), vectors={"tiles": raw}, boxes=boxes
    )
