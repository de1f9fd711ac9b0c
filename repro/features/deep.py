"""Features from pretrained vision transformers. They need the `deep` extra."""

import os
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from repro.errors import ReproError

DINOV2 = "facebook/dinov2-small"
SIGLIP = "google/siglip-base-patch16-224"
REVISIONS = {
    DINOV2: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    SIGLIP: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}

DINOV2_PATCHES = 216
"""18 x 12 for a 3:2 photo. `constants.ipynb` tries half and twice as many on development data."""

_LONGEST_ASPECT = 4
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_ARCHITECTURES = {"dinov2": "Dinov2Model", "dinov2_with_registers": "Dinov2WithRegistersModel"}
_loading, _apple_gpu = threading.RLock(), threading.Lock()
_threads_before: list[int] = []  # An entry for each call that is under way.


def dinov2(
    image: np.ndarray, model: str = DINOV2, precision: str | None = None, patches: int = DINOV2_PATCHES
) -> np.ndarray:
    """DINOv2's class token beside its mean patch token, with equal weight, at unit length (768 values).

    The whole picture is shown at its own aspect ratio, in about so many `patches`, where the usual centre
    crop would cut off the sides. `model` is a name on the Hugging Face hub, or a folder.
    """
    return whole_picture(*dinov2_tokens(image, model, precision, patches))


def dinov2_tokens(
    image: np.ndarray, model: str, precision: str | None, patches: int
) -> tuple[np.ndarray, np.ndarray]:
    """The class token, and the patch tokens as rows x columns x values."""
    network = _network(_dinov2_architecture(model), model, precision)
    aspect = np.clip(image.shape[1] / image.shape[0], 1 / _LONGEST_ASPECT, _LONGEST_ASPECT)
    columns, rows = (round((patches * a) ** 0.5) for a in (aspect, 1 / aspect))
    side = network.config.patch_size
    pixels = (_pixels(image, side * columns, side * rows) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
    tokens = _run(network, pixels.transpose(2, 0, 1), "last_hidden_state")
    return tokens[0], tokens[-rows * columns :].reshape(rows, columns, -1)  # Any registers lie between.


def whole_picture(class_token: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The vector of `dinov2`, from its tokens."""
    return _unit(np.concatenate([_unit(class_token), _unit(grid.reshape(-1, len(class_token)).mean(axis=0))]))


def siglip(image: np.ndarray, model: str = SIGLIP, precision: str | None = None) -> np.ndarray:
    """SigLIP's picture embedding at unit length (768 values), comparable with `siglip_text`."""
    network = _network("SiglipVisionModel", model, precision)
    pixels = 2 * _pixels(image, network.config.image_size, network.config.image_size) - 1
    return _unit(_run(network, pixels.transpose(2, 0, 1), "pooler_output"))


def siglip_text(words: str, model: str = SIGLIP, precision: str | None = None) -> np.ndarray:
    """SigLIP's embedding of a few words at unit length. Words past its 64 tokens are cut off."""
    network = _network("SiglipTextModel", model, precision)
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
    if (folder := Path(model).expanduser()).is_dir():
        files = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir())
        return str(folder.resolve()), files
    return model, REVISIONS.get(model) or _pretrained("AutoConfig", model)._commit_hash


def default_precision() -> str:
    """bfloat16 on a processor that has instructions for it, and otherwise float32, which is then quicker."""
    from llvmlite.binding import get_host_cpu_features  # Asking torch would take seconds to import it.

    on_processor = os.environ.get("REPRO_DEVICE", "cuda" if shutil.which("nvidia-smi") else "cpu") == "cpu"
    return "bfloat16" if on_processor and get_host_cpu_features().get("avx512bf16") else "float32"


@cache
def _dinov2_architecture(model: str) -> str:
    with _loading:
        return _ARCHITECTURES.get(_pretrained("AutoConfig", model).model_type, "Dinov2Model")


def _network(architecture: str, model: str, precision: str | None) -> Any:
    with _loading:  # The threads that index a folder share one copy.
        return _on_device(
            architecture, model, precision or default_precision(), os.environ.get("REPRO_DEVICE")
        )


@cache
def _on_device(architecture: str, model: str, precision: str, device: str | None) -> Any:
    network, report = _pretrained(architecture, model, output_loading_info=True)
    if report["missing_keys"]:  # They would be left random.
        raise ReproError(f"{model} does not hold the weights of a {architecture}.")
    import torch

    device = device or (
        "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    )
    try:
        return network.to(device, getattr(torch, precision))
    except (RuntimeError, AssertionError) as error:
        raise ReproError(f"Cannot use the device {device!r}: {error} REPRO_DEVICE=cpu needs none.") from None


@cache
def _tokenizer(model: str) -> Any:
    return _pretrained("SiglipTokenizer", model)


def _pretrained(kind: str, model: str, **options: Any) -> Any:
    require()
    import transformers

    options["revision"] = REVISIONS.get(model, "main")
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
    # Two threads at once crash torch on an Apple GPU.
    with (
        _one_torch_thread(),
        torch.inference_mode(),
        _apple_gpu if network.device.type == "mps" else nullcontext(),
    ):
        result = network(batch.to(network.dtype) if batch.is_floating_point() else batch)
        return result[output][0].float().cpu().numpy()


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """New threads inherit the setting, so it is put back. Only a new thread, under no limit, can read it."""
    import torch

    with _loading:
        with ThreadPoolExecutor(1) as new:
            _threads_before.append(
                _threads_before[0] if _threads_before else new.submit(torch.get_num_threads).result()
            )
        torch.get_num_threads()  # A thread's first use would otherwise undo the next line.
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _loading:
            torch.set_num_threads(_threads_before.pop())


def _pixels(image: np.ndarray, width: int, height: int) -> np.ndarray:
    return (
        np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC), np.float32) / 255
    )


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
