"""Howe's representations beside the least that each must cost, on one core and per Corel picture."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, Timing, case, measure
from repro import datasets, features, load_image
from repro.features.stairs import segment
from repro.features.tieu_viola import BANKS, channels


def files(count: int) -> Sequence[Any]:
    return datasets.load("corel10k").sources[:: 10_000 // count]


def per_picture(work: Callable[[Any], object], items: Sequence[Any]) -> Timing:
    def over_all() -> None:
        for item in items:
            work(item)

    with threadpool_limits(1):
        timing = measure(over_all)
    return replace(timing, seconds=timing.seconds / len(items))


@case
def color_features() -> Iterator[Row]:
    paths = files(500)
    decoding = per_picture(lambda path: np.asarray(Image.open(path)), paths)
    for compute in (features.histogram, features.correlogram):
        ours = per_picture(lambda path, compute=compute: compute(load_image(path)), paths)
        yield Row(f"`{compute.__name__}` from a file", ours, "Pillow's decoding alone", decoding)


@case
def stairs() -> Iterator[Row]:
    images = [load_image(path) for path in files(50)]
    ours, peer = per_picture(features.stairs, images), per_picture(segment, images)
    yield Row("`stairs`", ours, "scikit-image's segmentation alone", peer)


@case
def tieu_viola() -> Iterator[Row]:
    import torch
    from torch.nn import functional

    kernels = np.array([np.outer(down, across) for across in BANKS["3x3"] for down in BANKS["3x3"]])
    weights = torch.tensor(kernels / np.abs(kernels).sum(axis=(1, 2), keepdims=True)).float()[:, None]

    def convolve(maps: Any) -> Any:
        return functional.conv2d(functional.pad(maps, (1, 1, 1, 1), "replicate"), weights).abs_()

    def with_torch(image: np.ndarray, batch: int) -> np.ndarray:
        maps = torch.from_numpy(channels(image))[:, None]
        for _ in range(2):
            maps = functional.avg_pool2d(convolve(maps), 2).flatten(0, 1)[:, None]
        return torch.cat([convolve(part).mean(dim=(2, 3)) for part in maps.split(batch)]).numpy().ravel()

    images = [load_image(path) for path in files(50)]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    np.testing.assert_allclose(with_torch(images[0], 75), features.tieu_viola(images[0]), 1e-3, 1e-8)
    peers = {
        batch: per_picture(lambda image, batch=batch: with_torch(image, batch), images[:3])
        for batch in (25, 125, 1875)
    }
    torch.set_num_threads(threads)
    best = min(peers, key=lambda batch: peers[batch].seconds)
    note = f"Same output. The peer at its best batch, {best} maps; all 1,875 at once take "
    note += f"{peers[1875].seconds * 1000:.0f} ms"
    yield Row("`tieu_viola`", per_picture(features.tieu_viola, images), "torch.conv2d", peers[best], note)
