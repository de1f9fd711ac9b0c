"""Indexing on the processor: reading large photos, and the networks."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor
from PIL import Image

from benchmarks import plain_loop
from benchmarks.harness import Row, case, in_turns
from benchmarks.pictures import encoded, photo, scratch, write_web_photos
from repro import Method, datasets, features, load_image, simulate
from repro.evaluation import query_alone
from repro.features import devices
from repro.features.regions import SIDE
from repro.storage import cache_dir

AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "REPRO_PRECISION": "int8_merged",
}


@case
def large_photos() -> Iterator[Row]:
    import pyvips

    def pillow(file: Path) -> None:
        picture, size = Image.open(file), (SIDE, SIDE * 3 // 4)
        picture.draft("RGB", size)
        picture.resize(size, Image.Resampling.BILINEAR)

    def libvips(file: Path) -> None:
        pyvips.Image.thumbnail(str(file), SIDE).write_to_memory()

    pyvips.cache_set_max(0)
    picture = photo(4032, 3024, np.random.default_rng(0))
    heic = partial(encoded, picture, "HEIF", quality=50, enc_params={"preset": "ultrafast"})
    contents = {
        "JPEG": encoded(picture),
        "HEIC with a preview": heic(thumbnails=[416]),
        "HEIC without": heic(),
    }
    with scratch() as folder:
        for kind, content in contents.items():
            (file := folder / "photo").write_bytes(content)
            # The libvips that pip installs cannot decode HEIC.
            peers = {"Pillow's `draft`": pillow} | (
                {"libvips' `thumbnail`": libvips} if kind == "JPEG" else {}
            )
            works = {name: partial(read, file) for name, read in peers.items()}
            ours = partial(load_image, file, SIDE, roughly=True)
            yield in_turns(f"Read a 12-megapixel {kind}, {len(content) / 1e6:.1f} MB", ours, works, 9)


@case
def networks() -> Iterator[Row]:
    yield from _networks("as it is")


@case
def networks_avx2() -> Iterator[Row]:
    if devices.checked_precision() == AVX2_ONLY["REPRO_PRECISION"]:
        return  # This processor has nothing newer, so `networks` has timed just that.
    with ProcessPoolExecutor(1, env=AVX2_ONLY) as process:
        yield from process.submit(_networks, "held to AVX2").result()


@case
def int8_accuracy() -> Iterator[Row]:
    photos = datasets.load("voc2007").subset(range(1500))
    protocol = {"k": 12, "rounds": 4, "start": query_alone, "pictures": "answers first", "metrics": "AP"}
    for precision in ("float32", "int8", "int8_merged"):
        X = features.extract(photos, "dinov2", precision=precision)
        results = simulate(X, photos.classes, {precision: Method()}, boxes=photos.boxes, **protocol)
        means = results.groupby("round")["value"].mean()
        note = f"average precision {means[0]:.3f} from one example, and {means[4]:.3f} after 48 answers"
        yield Row(f"`dinov2` in {precision}, 1,500 pictures of VOC 2007 test", note=note)


def _networks(processor: str) -> list[Row]:
    rows = []
    for name, count in {"dinov2": 96, "dinov2_regions": 48, "siglip": 24}.items():
        with scratch() as folder:
            files = plain_loop.Files(write_web_photos(folder, count), plain_loop.SIZES[name], tuned=True)
            network, photos = plain_loop.load(name, "cpu", "float32"), datasets.load(folder)
            getattr(features, name)(photos.image(0))

            def ours(name: str = name, photos: datasets.Collection = photos) -> None:
                shutil.rmtree(cache_dir(), ignore_errors=True)
                features.extract(photos, name)

            loops = {
                f"transformers in float32, batches of {batch}": partial(
                    plain_loop.embed, network, files, batch, 0
                )
                for batch in (8, 24)
            }
            note = f"{devices.checked_precision()}; the processor {processor}"
            rows.append(in_turns(f"`{name}`, {count} JPEGs", ours, loops, 2, note))
    return rows
