"""A network's feature in two stages, so that processors can prepare pictures while a GPU runs batches."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import torch

from repro.errors import ReproError
from repro.features.networks import inference

BATCH = 256


class Stages(NamedTuple):
    """Called with one picture, it gives that picture's vector."""

    input_size: Callable[[int, int], tuple[int, int]]  # from a picture's height and width, the network's
    embed: Callable[[Any], Any]  # from a tensor of 8-bit pictures x height x width x RGB, a vector for each

    def __call__(self, image: np.ndarray) -> np.ndarray:
        with inference():
            return self._embedded([self.prepare(image)])[0]

    def prepare(self, image: np.ndarray) -> np.ndarray:
        """The picture at the network's size. This is Pillow's bicubic filter, but several times as fast."""
        pixels = torch.from_numpy(np.require(image, np.uint8, ["C", "W"]))[None].permute(0, 3, 1, 2)
        size = self.input_size(*image.shape[:2])
        resized = torch.nn.functional.interpolate(pixels, size, mode="bicubic", antialias=True)
        return resized[0].permute(1, 2, 0).contiguous().numpy()

    def in_batches(self, prepared: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The vectors of prepared pictures. Those of one shape share batches, as far as memory allows."""
        alike: dict[tuple[int, ...], list[int]] = {}
        for number, picture in enumerate(prepared):
            alike.setdefault(picture.shape, []).append(number)
        vectors: dict[int, np.ndarray] = {}
        size = BATCH
        for numbers in alike.values():
            while batch := numbers[:size]:
                try:
                    with inference():
                        found = self._embedded([prepared[number] for number in batch])
                except RuntimeError as error:  # Only CUDA has a type of error for it.
                    if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                        raise
                    if not (size := len(batch) // 2):
                        raise ReproError(
                            "The GPU has too little free memory even for one picture. What is indexed is"
                            " kept. Close what else uses the GPU, or choose the device cpu."
                        ) from None
                else:
                    vectors.update(zip(batch, found, strict=True))
                    del numbers[: len(batch)]
        return [vectors[number] for number in range(len(prepared))]

    def _embedded(self, pictures: list[np.ndarray]) -> np.ndarray:
        return self.embed(torch.from_numpy(np.stack(pictures))).cpu().numpy()
