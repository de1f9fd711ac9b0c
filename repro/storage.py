"""Where files live, and how they are written whole and read back only if they are sound."""

import os
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

PACKAGE = Path(__file__).parent


def cache_dir() -> Path:
    """The folder of everything that can be recomputed. `REPRO_CACHE` moves it."""
    folder = os.environ.get("REPRO_CACHE") or platformdirs.user_cache_dir("cbir-repro")
    return Path(folder).expanduser().absolute()


def shipped(folder: str) -> Path:
    """`notebooks`, `data_manifests` or `docs`: inside the package in a wheel, beside it in a checkout."""
    inside = PACKAGE / folder
    return inside if inside.is_dir() else PACKAGE.parent / folder


@contextmanager
def atomic(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch file that replaces `path` only if the block finishes.

    A `durable` file reaches the disk before it takes the name, so that a power cut cannot leave it empty.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        if durable:
            with scratch.open("r+b") as file:
                os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def save(path: Path, value: Any) -> None:
    """Cache a value, in a zip file for the sake of its checksum."""
    import joblib

    with (
        atomic(path, durable=False) as scratch,
        zipfile.ZipFile(scratch, "w") as archive,
        archive.open("value", "w", force_zip64=True) as member,
    ):
        joblib.dump(value, member)


def load(path: Path) -> Any:
    """What `save` wrote, or None if it is missing or damaged."""
    import joblib

    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is None:
                with archive.open("value") as member:
                    return joblib.load(member)
    except Exception:  # Damage shows as many types of error, and the remedy for each is to recompute.
        pass
    return None
