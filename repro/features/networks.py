"""Loading and running pretrained networks. They need the `deep` extra."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

lazy import torch
lazy import transformers

from repro.errors import ReproError
from repro.features import devices
lazy from repro.features._int8 import quantize

DINOV2 = "facebook/dinov2-small"
SIGLIP = "google/siglip-base-patch16-224"
REVISIONS = {
    DINOV2: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    SIGLIP: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}

_loading, _apple_gpu = threading.RLock(), threading.Lock()
_threads_before: list[int] = []  # An entry for each call that is under way.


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
    return model, REVISIONS.get(model) or part("AutoConfig", model)._commit_hash


@cache
def part(kind: str, model: str) -> Any:
    """A model's configuration or tokenizer, by the name of its class in transformers."""
    return _pretrained(kind, model)


def network(architecture: str, model: str, precision: str | None) -> Any:
    """The model as this class of transformers, on the device."""
    precision = devices.checked_precision(precision).removesuffix("_merged")
    with _loading:  # The threads that index a folder share one copy.
        return _on_device(architecture, model, precision, devices.device())


@contextmanager
def inference() -> Iterator[None]:
    """Run torch on one thread, so that a vector does not depend on the number of cores."""
    require()
    # Two threads at once crash torch on an Apple GPU.
    with _one_thread(), torch.inference_mode(), _apple_gpu if devices.device() == "mps" else nullcontext():
        yield


@cache
def _on_device(architecture: str, model: str, precision: str, device: str) -> Any:
    loaded, report = _pretrained(architecture, model, output_loading_info=True)
    if report["missing_keys"]:  # They would be left random.
        raise ReproError(f"{model} does not hold the weights of a {architecture}.")
    if precision == "int8":
        if device != "cpu":
            raise ReproError(f"The precision int8 needs the device cpu, not {device!r}.")
        return quantize(loaded.float())
    try:
        return loaded.to(device, getattr(torch, precision))
    except (RuntimeError, AssertionError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ReproError(f"Cannot use the device {device!r}: {cause}. The device cpu always works.") from None


def _pretrained(kind: str, model: str, **options: Any) -> Any:
    require()
    with _loading:  # Two threads that import transformers at once may find half of it.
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
            # For a download that breaks off, transformers' own message blames the model's name.
            cause = " ".join(str(error.__cause__ or error).split()).rstrip(".")
            advice = "If its download failed, try again. REPRO_DINOV2 and REPRO_SIGLIP can name a folder."
            raise ReproError(f"Could not load the model {model}: {cause}. {advice}") from error
        finally:
            transformers.logging.set_verbosity(verbosity)


@contextmanager
def _one_thread() -> Iterator[None]:
    """New threads inherit the setting, so it is put back. Only a new thread, under no limit, can read it."""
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
