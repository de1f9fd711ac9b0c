"""The peer for indexing: a batched loop over transformers, with as many patches as we use."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from repro.features.store import VectorStore

ARCHITECTURES = {"dinov2": "Dinov2Model", "dinov2_regions": "Dinov2Model", "siglip": "SiglipVisionModel"}
SIZES = {"dinov2": (252, 168), "dinov2_regions": (336, 252), "siglip": (224, 224)}


@dataclass
class Files:
    """`tuned` decodes a JPEG at reduced size, and leaves it in 8 bits for the device to normalise."""

    files: list[Path]
    size: tuple[int, int]
    tuned: bool

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, number: int) -> np.ndarray:
        picture = Image.open(self.files[number])
        if self.tuned:
            picture.draft("RGB", self.size)
        pixels = np.array(picture.convert("RGB").resize(self.size, Image.Resampling.BICUBIC))
        return pixels if self.tuned else (pixels.astype(np.float32) / 255 - 0.5) / 0.25


def load(name: str, device: str, precision: str) -> Any:
    import torch
    import transformers

    model = VectorStore(name).options["model"]
    return (
        getattr(transformers, ARCHITECTURES[name])
        .from_pretrained(model)
        .to(device, getattr(torch, precision))
    )


def embed(network: Any, files: Files, batch: int, workers: int) -> np.ndarray:
    import torch

    found, on_gpu = [], network.device.type == "cuda"
    with torch.inference_mode():
        for pixels in torch.utils.data.DataLoader(files, batch, num_workers=workers, pin_memory=on_gpu):
            pixels = pixels.to(network.device, non_blocking=True)
            pixels = (pixels / 255 - 0.5) / 0.25 if files.tuned else pixels
            found.append(network(pixels.to(network.dtype).permute(0, 3, 1, 2)).pooler_output.float())
    return torch.cat(found).cpu().numpy()
