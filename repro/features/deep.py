"""Features from pretrained vision transformers. They need the `deep` extra."""

from functools import partial
from typing import Any

import numpy as np
lazy import torch

from repro.features import devices, networks
from repro.features.networks import DINOV2, SIGLIP
from repro.features.stages import Stages
lazy from repro.features._merging import merged_pass

DINOV2_PATCHES = 216
"""18 x 12 for a 3:2 photo. `constants.ipynb` tries half and twice as many on development data."""

_LONGEST_ASPECT = 4
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_ARCHITECTURES = {"dinov2": "Dinov2Model", "dinov2_with_registers": "Dinov2WithRegistersModel"}


def dinov2(
    image: np.ndarray, model: str = DINOV2, precision: str | None = None, patches: int = DINOV2_PATCHES
) -> np.ndarray:
    """DINOv2's class token beside its mean patch token, with equal weight, at unit length (768 values).

    The whole picture is shown at its own aspect ratio, in about so many `patches`, where the usual centre
    crop would cut off the sides. `model` is a name on the Hugging Face hub, or a folder.

    Examples:
        >>> dinov2(np.zeros((200, 300, 3), np.uint8)).shape
        (768,)
    """
    return dinov2_stages(model, precision, patches)(image)


def siglip(image: np.ndarray, model: str = SIGLIP, precision: str | None = None) -> np.ndarray:
    """SigLIP's picture embedding at unit length (768 values), comparable with `siglip_text`.

    Examples:
        >>> from skimage import data
        >>> cat = siglip(data.chelsea())
        >>> bool(cat @ siglip_text("a cat") > cat @ siglip_text("a rocket"))
        True
    """
    return siglip_stages(model, precision)(image)


def siglip_text(words: str, model: str = SIGLIP, precision: str | None = None) -> np.ndarray:
    """SigLIP's embedding of a few words at unit length. Words past its 64 tokens are cut off."""
    # One short text is quick in any precision, so it need not pay for int8's rounding.
    precision = "float32" if devices.checked_precision(precision).startswith("int8") else precision
    network = networks.network("SiglipTextModel", model, precision)
    # The model pools its last position, and was trained on text padded to full length.
    tokens = networks.part("SiglipTokenizer", model)(
        f"a photo of {words}",
        padding="max_length",
        max_length=network.config.max_position_embeddings,
        truncation=True,
        return_tensors="pt",
    )
    with networks.inference():
        return unit(network(tokens["input_ids"].to(network.device)).pooler_output.float())[0].cpu().numpy()


def dinov2_stages(model: str, precision: str | None, patches: int = DINOV2_PATCHES) -> Stages:
    """`dinov2`, for batches."""
    side = networks.part("AutoConfig", model).patch_size
    return Stages(partial(_patch_grid_size, patches, side), partial(_dinov2_vectors, model, precision))


def siglip_stages(model: str, precision: str | None) -> Stages:
    """`siglip`, for batches."""
    side = networks.part("SiglipVisionConfig", model).image_size
    return Stages(partial(_square_size, side), partial(_siglip_vectors, model, precision))


def dinov2_outputs(model: str, precision: str | None, pictures: Any) -> tuple[Any, Any]:
    """The pictures' `dinov2` vectors, and their patch tokens as pictures x rows x columns x values."""
    config = networks.part("AutoConfig", model)
    network = networks.network(_ARCHITECTURES.get(config.model_type, "Dinov2Model"), model, precision)
    pixels = _pixels(network, pictures, _IMAGENET_MEAN, _IMAGENET_DEVIATION)
    rows, columns = (side // config.patch_size for side in pictures.shape[1:3])
    if devices.checked_precision(precision) == "int8_merged":
        tokens, groups = merged_pass(network, pixels, rows * columns)
        patches = tokens[:, -1 - int(groups.max()) :]
        grids = patches[:, groups]
    else:
        tokens = network(pixels).last_hidden_state.float()
        grids = patches = tokens[:, -rows * columns :]  # Any registers lie before them.
    whole = unit(torch.cat([unit(tokens[:, 0]), unit(patches.mean(dim=1))], dim=1))
    return whole, grids.unflatten(1, (rows, columns))


def unit(vectors: Any) -> Any:
    """A tensor's vectors at length 1, but for those that are zero."""
    return vectors / vectors.norm(dim=-1, keepdim=True).clamp(min=1e-6)


def _dinov2_vectors(model: str, precision: str | None, pictures: Any) -> Any:
    return dinov2_outputs(model, precision, pictures)[0]


def _siglip_vectors(model: str, precision: str | None, pictures: Any) -> Any:
    network = networks.network("SiglipVisionModel", model, precision)
    return unit(network(_pixels(network, pictures, 0.5, 0.5)).pooler_output.float())


def _pixels(network: Any, pictures: Any, mean: Any, deviation: Any) -> Any:
    pixels = pictures.to(network.device) / 255
    pixels = (pixels - pixels.new_tensor(mean)) / pixels.new_tensor(deviation)
    return pixels.to(network.dtype).permute(0, 3, 1, 2)


def _patch_grid_size(patches: int, side: int, height: int, width: int) -> tuple[int, int]:
    aspect = min(max(width / height, 1 / _LONGEST_ASPECT), _LONGEST_ASPECT)
    return side * round((patches / aspect) ** 0.5), side * round((patches * aspect) ** 0.5)


def _square_size(side: int, _height: int, _width: int) -> tuple[int, int]:
    return side, side
