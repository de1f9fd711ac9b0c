"""Small collections made from pictures that scikit-learn and scikit-image install."""

from importlib.resources import files

import numpy as np
from PIL import Image

from repro.datasets.collection import Collection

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
    from sklearn.datasets import load_digits

    data = load_digits()
    pictures = np.round(data.images * 255 / 16).astype(np.uint8)
    return Collection.from_pixels("digits", pictures, data.target, list("0123456789"))


def crops() -> Collection:
    """Overlapping crops of twelve photographs, a class per photograph."""
    random = np.random.default_rng(0)
    pictures = []
    for file in PHOTOGRAPHS.values():
        # Read as files: scikit-image's own loaders may go to the network.
        with Image.open(str(files("skimage") / "data" / file)) as opened:
            photograph = opened.convert("RGB")
        for _ in range(CROPS_PER_PHOTOGRAPH):
            width = random.uniform(0.2, 0.55) * min(photograph.size)
            height = width * CROP_SIZE[1] / CROP_SIZE[0]
            left, top = random.uniform(0, [photograph.width - width, photograph.height - height])
            pictures.append(photograph.resize(CROP_SIZE, box=(left, top, left + width, top + height)))
    labels = np.repeat(np.arange(len(PHOTOGRAPHS)), CROPS_PER_PHOTOGRAPH)
    return Collection.from_pixels("crops", np.array(pictures), labels, list(PHOTOGRAPHS))
