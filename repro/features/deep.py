"""Features from pretrained vision transformers. They need the `deep` extra."""

import threading
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from repro.errors import ReproError

DINOV2 = "facebook/dinov2-small"
SIGLIP = "google/siglip-base-patch16-224"

DINOV2_PATCHES = 216
"""18 x 12 for a 3:2 photo. Chosen on the even-numbered classes of Corel-10K: fewer rank worse."""

_LONGEST_ASPECT = 4
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_loading = threading.Lock()


def dinov2(image: np.ndarray, model: str = DINOV2) -> np.ndarray:
    """DINOv2's class token beside its mean patch token, with equal weight, at unit length (768 values).

    The whole picture is shown at its own aspect ratio, where the usual centre crop would cut off the
    sides. `model` is a name on the Hugging Face hub, or a folder.
    """
    network = _network("Dinov2Model", model)
    aspect = np.clip(image.shape[1] / image.shape[0], 1 / _LONGEST_ASPECT, _LONGEST_ASPECT)
    width, height = (
        network.config.patch_size * round((DINOV2_PATCHES * a) ** 0.5) for a in (aspect, 1 / aspect)
    )
    pixels = (_pixels(image, width, height) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
    tokens = _run(network, pixels.transpose(2, 0, 1), "last_hidden_state")
    return _unit(np.concatenate([_unit(tokens[0]), _unit(tokens[1:].mean(axis=0))]))


def siglip(image: np.ndarray, model: str = SIGLIP) -> np.ndarray:
    """SigLIP's picture embedding at unit length (768 values), comparable with `siglip_text`."""
    network = _network("SiglipVisionModel", model)
    pixels = 2 * _pixels(image, network.config.image_size, network.config.image_size) - 1
    return _unit(_run(network, pixels.transpose(2, 0, 1), "pooler_output"))


def siglip_text(words: str, model: str = SIGLIP) -> np.ndarray:
    """SigLIP's embedding of a few words at unit length. Words past its 64 tokens are cut off."""
    network = _network("SiglipTextModel", model)
    # The model pools its last position, and was trained on text padded to full length.
    length = network.config.max_position_embeddings
    tokens = _tokenizer(model)(
        f"a photo of {words}", padding="max_length", max_length=length, truncation=True
    )
    return _unit(_run(network, np.array(tokens["input_ids"]), "pooler_output"))


def installed() -> bool:
    """Whether the `deep` extra is there. Asking does not import it."""
    return all(find_spec(package) for package in ("torch", "transformers"))


def require() -> None:
    """Raise an error with the install command unless the `deep` extra is there."""
    if not installed():
        raise ReproError(
            'The dinov2 and siglip features need the deep extra. In the checkout, run: pip install ".[deep]"'
        )


def identify(model: str) -> tuple[str, Any]:
    """A model's name or absolute path, and what else a cache key needs to tell its weights from others."""
    if not (folder := Path(model).expanduser()).is_dir():
        return model, None
    return str(folder.resolve()), sorted(
        (f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in folder.iterdir()
    )


def _network(architecture: str, model: str) -> Any:
    with _loading:  # The threads that index a folder share one copy.
        return _on_device(architecture, model)


@cache
def _on_device(architecture: str, model: str) -> Any:
    network, report = _pretrained(architecture, model, output_loading_info=True)
    if report["missing_keys"]:  # They would be left random.
        raise ReproError(f"{model} does not hold the weights of a {architecture}.")
    import torch

    if torch.cuda.is_available() or torch.backends.mps.is_available():
        return network.to("cuda" if torch.cuda.is_available() else "mps", torch.float32)
    # Without these instructions bfloat16 is emulated, and much slower than float32.
    return network.to(torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32)


@cache
def _tokenizer(model: str) -> Any:
    return _pretrained("SiglipTokenizer", model)


def _pretrained(kind: str, model: str, **options: Any) -> Any:
    require()
    import transformers

    load = getattr(transformers, kind).from_pretrained
    verbosity = transformers.logging.get_verbosity()
    # Loading one tower of SigLIP would list every weight of the other as unused.
    transformers.logging.set_verbosity_error()
    try:
        # A model that is already here must not wait for the network, nor change under cached vectors.
        with suppress(OSError, ValueError, TypeError):
            return load(model, local_files_only=True, **options)
        return load(model, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise ReproError(f"Could not load the model {model}: {' '.join(str(error).split())}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def _run(network: Any, inputs: np.ndarray, output: str) -> np.ndarray:
    """One input on one thread, so that a vector depends on neither its batch nor the number of cores."""
    import torch

    batch = torch.from_numpy(inputs[None]).to(network.device)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            result = network(batch.to(network.dtype) if batch.is_floating_point() else batch)
            return result[output][0].float().cpu().numpy()
    finally:
        torch.set_num_threads(threads)


def _pixels(image: np.ndarray, width: int, height: int) -> np.ndarray:
    return (
        np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC), np.float32) / 255
    )


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
