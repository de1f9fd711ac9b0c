"""What a user of the photo search waits for."""

import io
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.harness import Row, Timing, case, measure, once
from benchmarks.pictures import scratch, write_web_photos
from repro.datasets.folder import Folder
from repro.datasets.reading import identify
from repro.features.region_records import units
from repro.features.store import VectorStore
from repro.library import PhotoSearch
from repro.library.indexer import indexed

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
