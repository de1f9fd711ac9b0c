"""Where files live, and how they are written whole and read back only if they are sound."""

import io
import mmap
import os
import pickle
import struct
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs
from imagecodecs import deflate_crc32

PACKAGE = Path(__file__).parent

_HEADER = struct.Struct("<QQ")  # of each part of a cached value: its length and its checksum
_ALIGNMENT = 64
_CHUNK = 2**26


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


def save(path: Path, value: Any, outside: Sequence[Any] = ()) -> None:
    """Cache a value: its pickle, then each of its arrays. The objects `outside` are only referred to."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            return next((number for number, each in enumerate(outside) if each is part), None)

    arrays: list[pickle.PickleBuffer] = []
    (Pickler if outside else pickle.Pickler)(stream := io.BytesIO(), 5, buffer_callback=arrays.append).dump(
        value
    )
    with atomic(path, durable=False) as scratch, scratch.open("wb") as file:
        for part in [stream.getbuffer(), *(array.raw() for array in arrays)]:
            file.write(_HEADER.pack(len(part), _checksum(part)).ljust(_ALIGNMENT, b"\0"))
            file.write(part)
            file.write(bytes(-len(part) % _ALIGNMENT))


def load(path: Path, outside: Sequence[Any] = ()) -> Any:
    """What `save` wrote, or None if it is missing or damaged. A large file is mapped, and not copied."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return outside[number]

    try:
        with path.open("rb") as file:
            is_large = os.fstat(file.fileno()).st_size > _CHUNK
            rest = memoryview(
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) if is_large else bytearray(file.read())
            )
        parts = []
        while rest:
            length, checksum = _HEADER.unpack_from(rest)
            parts.append(rest[_ALIGNMENT:][:length])
            if _checksum(parts[-1]) != checksum:
                return None
            rest = rest[_ALIGNMENT + length + -length % _ALIGNMENT :]
        return Unpickler(io.BytesIO(parts[0]), buffers=parts[1:]).load()
    except Exception:  # Damage shows as many types of error, and the remedy for each is to recompute.
        return None


def make_room(folder: Path, most: int) -> None:
    """Delete the oldest files, so that one more makes at `most` so many."""
    with suppress(OSError):  # Another process may be tidying up too or, on Windows, using the file.
        for old in sorted(folder.glob("[!.]*"), key=lambda old: -old.stat().st_mtime)[most - 1 :]:
            old.unlink()


def _checksum(content: memoryview) -> int:
    """It covers the length, so that a run of zeros is no sound part."""
    chunks = [content[start : start + _CHUNK] for start in range(0, len(content), _CHUNK)]
    with ThreadPoolExecutor() as threads:
        sums = list((threads.map if len(chunks) > 1 else map)(deflate_crc32, chunks))
    return deflate_crc32(repr((len(content), sums)).encode())
