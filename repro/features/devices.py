"""Where the networks run, and in which number format."""

import os
import re
import shutil
import sys
from functools import cache

lazy import torch
lazy from llvmlite.binding import get_host_cpu_features

from repro.errors import ReproError, look_up

PRECISIONS = {
    "float32": "the weights as they were published",
    "bfloat16": "16-bit numbers, for a recent GPU",
    "int8": "8-bit whole numbers in the large products, for an x86 processor",
    "int8_merged": "also, DINOv2 merges a third of the patches, for a processor without VNNI",
}


def device() -> str:
    """The torch device that `REPRO_DEVICE` names, or else a GPU if there is one."""
    name = os.environ.get("REPRO_DEVICE", "").strip().lower() or _best_device()
    if not re.fullmatch(r"(cpu|cuda|mps|xpu)(:\d+)?", name):
        raise ReproError(f"Unknown device {name!r}. Choose from: cpu, cuda, cuda:1 and so on, mps, xpu.")
    return "cpu" if name.startswith("cpu") else name


def takes_batches() -> bool:
    """Whether the device is a GPU. A processor gains nothing from batches."""
    return device() != "cpu"


def checked_precision(precision: str | None = None) -> str:
    """The given precision, or the one that `REPRO_PRECISION` names, or else the quickest on the device."""
    precision = precision or os.environ.get("REPRO_PRECISION") or _quickest_precision(device())
    look_up(PRECISIONS, precision, "precision")
    return precision


@cache
def _best_device() -> str:
    # Importing torch takes seconds, which a folder that is already indexed should not cost.
    if not (shutil.which("nvidia-smi") or shutil.which("rocm-smi") or sys.platform == "darwin"):
        return "cpu"
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def _quickest_precision(device: str) -> str:
    if device.startswith("cuda"):
        is_native = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
        return "bfloat16" if is_native else "float32"
    if device == "cpu":
        has = get_host_cpu_features().get
        if has("avx2"):
            return "int8" if has("avx512vnni") or has("avxvnni") else "int8_merged"
    return "float32"
