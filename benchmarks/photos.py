"""Searching your own photos: indexing against its peers, and everything that a user waits for."""

import io
import os
import shutil
import socket
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from PIL import Image
from skimage import data
from sklearn.metrics import average_precision_score

from benchmarks.harness import Row, Timing, case, measure
from repro import datasets, features
from repro.datasets.folder import Folder
from repro.datasets.reading import identify
from repro.features import deep
from repro.features.regions import units
from repro.features.store import VectorStore
from repro.library import PhotoSearch
from repro.library.indexer import indexed
from repro.parallel import workers
from repro.storage import cache_dir

REPRO = [sys.executable, "-c", "from repro.cli import main; main()"]

# From a click on "the rest are not relevant", or on Undo, until the new pictures are decoded and drawn.
UNTIL_SHOWN = """async (button) => {
  const grid = document.querySelector("[data-part=grid]"), frame = () => new Promise(requestAnimationFrame);
  const before = grid.firstChild, start = performance.now();
  button.click();
  const loading = () => [...grid.querySelectorAll("img")].some((image) => !image.naturalWidth);
  while (grid.firstChild === before || loading()) await frame();
  await frame();
  return (performance.now() - start) / 1000;
}"""


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty photo folder, with a cache and saved searches of its own."""
    with (
        TemporaryDirectory() as root,
        redirect_stderr(io.StringIO()),
        patch.dict(os.environ, REPRO_CACHE=f"{root}/cache", REPRO_SEARCHES=f"{root}/searches"),
    ):
        Path(root, "photos").mkdir()
        yield Path(root, "photos")


@case
def index_12_megapixels() -> Iterator[Row]:
    """Ours also hashes each file, computes its features and stores a thumbnail. Both use one core."""
    enlarged = np.asarray(Image.fromarray(data.chelsea()).resize((4000, 3000)))
    grain = np.random.default_rng(0).normal(0, 5, (3000, 4000, 1))  # Gives a phone's file size.
    content = io.BytesIO()
    Image.fromarray((enlarged + grain).clip(0, 255).astype(np.uint8)).save(content, "JPEG", quality=92)
    with scratch() as folder, workers(1):
        for number in range(16):
            (folder / f"{number}.jpg").write_bytes(content.getvalue() + b"%d" % number)

        def pillow() -> None:
            for file in folder.iterdir():
                Image.open(file).convert("RGB").resize((320, 240), Image.Resampling.LANCZOS)

        peer = measure(pillow, 2, warm_up=False)
        for name in ("histogram", "classic"):

            def ours(name: str = name) -> None:
                shutil.rmtree(cache_dir(), ignore_errors=True)
                indexed(folder, name)

            work = f"Index 16 JPEGs of 12 megapixels ({content.tell() / 1e6:.1f} MB each), `{name}`"
            yield Row(work, measure(ours, 2), "Pillow's full decode and resize", peer)


@case
def dinov2() -> Iterator[Row]:
    """On every core. Precision is without feedback, on Corel-10K classes that no setting was chosen on."""
    import torch
    import transformers

    corel = datasets.load("corel10k")
    photos = corel.subset(np.flatnonzero((corel.labels % 2 == 1) & (np.arange(len(corel)) % 20 == 0)))
    processor = transformers.AutoImageProcessor.from_pretrained(deep.DINOV2)
    model = transformers.AutoModel.from_pretrained(deep.DINOV2)
    matrices = {}

    def default_pipeline() -> None:
        batches = []
        for start in range(0, len(photos), 16):
            images = [Image.open(file).convert("RGB") for file in photos.sources[start : start + 16]]
            with torch.inference_mode():
                batches.append(model(**processor(images, return_tensors="pt")).pooler_output)
        matrices["peer"] = torch.nn.functional.normalize(torch.cat(batches)).numpy()

    def ours() -> None:
        with scratch():
            matrices["ours"] = features.extract(photos, "dinov2")

    features.dinov2(photos.image(0))
    model(**processor(photos.image(0), return_tensors="pt"))
    timings = [measure(work, 1, warm_up=False) for work in (ours, default_pipeline)]
    precision = {name: _mean_average_precision(matrix, photos.labels) for name, matrix in matrices.items()}
    note = f"average precision {precision['ours']:.3f} against {precision['peer']:.3f}"
    yield Row(f"`dinov2`, {len(photos)} pictures", timings[0], "transformers, float32", timings[1], note)


@case
def regions() -> Iterator[Row]:
    photos = datasets.load("voc2007").subset(range(128))

    def indexing(name: str) -> Timing:
        with scratch():
            features.extract(photos.subset([0]), name)
            return Timing(measure(lambda: features.extract(photos, name), 1, warm_up=False).seconds)

    yield Row(
        f"`dinov2_regions`, {len(photos)} pictures",
        indexing("dinov2_regions"),
        "`dinov2`",
        indexing("dinov2"),
    )


@case
def waiting_10k() -> Iterator[Row]:
    yield from _waiting(10_000, answers=200)


@case
def waiting_100k() -> Iterator[Row]:
    yield from _waiting(100_000, answers=2_000)


def _waiting(count: int, answers: int) -> Iterator[Row]:
    with scratch() as folder:
        _pretend_indexed(folder, count)
        size = f"{count:,} pictures"
        for name, *options in (["index"], ["rank", "--like", folder / "0/0.bmp", "--top", "100"]):
            command = [*REPRO, name, folder, *options]
            timing = measure(lambda c=command: subprocess.run(c, check=True, capture_output=True), 1, False)
            yield Row(f"`repro {name}`, unchanged folder of {size}", Timing(timing.seconds))

        photos = PhotoSearch(folder, "long")
        # Rows are sorted by name, so the first 50 are of cluster 0.
        for row in [*range(50), *np.linspace(100, count - 1, answers - 50, dtype=int)]:
            answer = "relevant" if row < 50 else "irrelevant"
            photos.saved.add_step({photos.gallery.collection.ids[row]: answer}, {}, None, [])
        del photos
        yield Row(
            f"Reopen a search of {answers:,} answers, {size}",
            measure(lambda: PhotoSearch(folder, "long"), 1, False),
        )
        table = folder.with_name("labels.csv")
        rows = (f"{number % (count // 100)}/{number}.bmp,no" for number in range(1, count, count // answers))
        table.write_text("\n".join(["path,label", *rows]))
        for work, *words in (
            (f"`repro label`, {answers:,} rows", "label", folder, "--csv", table, "--search", "table"),
            (f"`repro export`, {answers:,} answers", "export", "long", "--out", folder.with_name("out")),
        ):
            timing = measure(
                lambda w=words: subprocess.run([*REPRO, *w], check=True, capture_output=True), 1, False
            )
            yield Row(f"{work}, {size}", Timing(timing.seconds))
        yield from _clicks(folder, f"{size}, {answers:,} answers")


def _pretend_indexed(root: Path, count: int) -> None:
    """Small files with made-up `dinov2_regions` vectors in clusters of 100: the model would take hours."""
    random = np.random.default_rng(0)
    header = io.BytesIO()
    Image.new("RGB", (16, 12)).save(header, "BMP")
    names = [f"{number % (count // 100)}/{number}.bmp" for number in range(count)]
    for cluster in range(count // 100):
        (root / str(cluster)).mkdir()
    for name in names:
        (root / name).write_bytes(header.getvalue()[:54] + random.bytes(16 * 12 * 3))
    entries = [(name, identify(root / name)) for name in names]
    Folder(root).record(dict(entries))
    centres, store = (
        random.standard_normal((count // 100, 18, 384), np.float32),
        VectorStore("dinov2_regions"),
    )
    region_map = np.arange(24 * 24) // 36

    def vector(number: int) -> np.ndarray:
        parts = units(centres[number % len(centres)] + random.standard_normal((18, 384), np.float32))
        return np.append(parts, region_map).astype(np.float16)[None]

    store.add((entry.id, vector(number)) for number, (_, entry) in enumerate(entries))
    indexed(root)


def _clicks(folder: Path, size: str) -> Iterator[Row]:
    from playwright.sync_api import sync_playwright

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command = [*REPRO, "find", folder, "--search", "long", "--no-browser", "--port", port]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(server.stdout.readline().split()[1], timeout=120_000)
                rows = []
                for work, button in (("Click to the next grid", "restIrrelevant"), ("Undo", "undo")):
                    seconds = []
                    for _ in range(5):
                        page.wait_for_selector(".rf[data-busy=false]:not(:has(.rf-locked)) img[src]")
                        seconds.append(page.locator(f"[data-part={button}]").evaluate(UNTIL_SHOWN))
                    status = Path(f"/proc/{server.pid}/status").read_text()
                    peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
                    timing = Timing(statistics.median(seconds), peak)
                    rows.append(
                        Row(f"{work} in a browser, {size}", timing, note="median; the server's whole memory")
                    )
        finally:
            server.terminate()
    yield from rows


def _mean_average_precision(matrix: np.ndarray, labels: np.ndarray) -> float:
    similarities = matrix @ matrix.T
    return float(
        np.mean(
            [
                average_precision_score(labels == label, row)
                for label, row in zip(labels, similarities, strict=True)
            ]
        )
    )
