"""Indexing on a GPU, from JPEG files to a matrix. Without one, there are no rows."""

import shutil
from collections.abc import Iterator
from functools import partial

import joblib

from benchmarks import plain_loop
from benchmarks.harness import Row, case, once
from benchmarks.pictures import scratch, write_web_photos
from repro.datasets.folder import Folder
from repro.features import devices, extract
from repro.features.store import VectorStore
from repro.library.indexer import indexed
from repro.storage import cache_dir

COUNT = 50_000


@case
def gpu_indexing() -> Iterator[Row]:
    if not devices.device().startswith("cuda"):
        return
    with scratch() as root:
        files = write_web_photos(root, COUNT)

        def ours(name: str) -> None:
            folder = Folder(root)
            list(folder.read(folder.pending(), [VectorStore(name)]))
            extract(folder.collection(folder.pictures()), name)

        for name, size in plain_loop.SIZES.items():
            network = plain_loop.load(name, devices.device(), "bfloat16")
            loop = partial(plain_loop.embed, network, batch=128, workers=joblib.cpu_count())
            loop(plain_loop.Files(files[:256], size, tuned=True))
            VectorStore(name).compute(plain_loop.Files(files, size, tuned=True)[0])
            shutil.rmtree(cache_dir(), ignore_errors=True)
            timing, work = once(partial(ours, name)), f"`{name}`, {COUNT:,} JPEGs"
            for tuned, peer in enumerate(["a DataLoader loop", "that loop, tuned"]):
                theirs = once(partial(loop, plain_loop.Files(files, size, bool(tuned))))
                yield Row(work, timing, peer, theirs, f"{COUNT / timing.seconds:,.0f} pictures a second")
        shutil.rmtree(cache_dir())
        timing = once(partial(indexed, root))
        note = f"{COUNT / timing.seconds:,.0f} pictures a second"
        yield Row("`dinov2_regions` with thumbnails, as `repro index` makes them", timing, note=note)
