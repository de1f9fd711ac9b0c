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
from benchmarks.pictures import photo, scratch, write_web_photos
from repro.datasets.folder import Folder
from repro.datasets.reading import identify
from repro.features.region_records import units
from repro.features.store import VectorStore
from repro.library import PhotoSearch
from repro.library.indexer import indexed

REPRO = [sys.executable, "-c", "from repro.cli import main; main()"]

FULL_GRID = """() => [...document.querySelectorAll("[data-part=grid] img")]
  .filter((image) => image.naturalWidth).length >= 12"""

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
def first_grid() -> Iterator[Row]:
    with scratch() as folder:
        write_web_photos(folder, 20_000)
        with _browser() as page:
            start = time.perf_counter()
            with _served(folder, page):
                page.wait_for_function(FULL_GRID, timeout=40_000)
                timing = Timing(time.perf_counter() - start)
    yield Row("`repro find` on a new folder of 20,000, until a full grid shows in a browser", timing)


@case
def waiting_10k() -> Iterator[Row]:
    yield from _waiting(10_000, answers=200)


@case
def waiting_100k() -> Iterator[Row]:
    yield from _waiting(100_000, answers=2_000)


def _waiting(count: int, answers: int) -> Iterator[Row]:
    with scratch() as folder:
        pretend_indexed(folder, count)
        size = f"{count:,} pictures"
        yield Row(f"`repro index`, unchanged folder of {size}", _command("index", folder))
        like = "--like", folder / "0/0.bmp", "--top", "100"
        yield Row(f"`repro rank`, unchanged folder of {size}", _command("rank", folder, *like))

        photos = PhotoSearch(folder, "longer")
        answer_many(photos, more := answers * 5 // 2)
        early = {next(id_ for id_, said in photos.answers.items() if said == "irrelevant"): "relevant"}
        yield Row(
            f"Change an early answer of {more:,}, {size}",
            once(lambda: (photos.answer(early), photos.results())),
        )
        yield Row("Undo that", once(lambda: (photos.undo(), photos.results())))
        photos.open("long")
        answer_many(photos, answers)
        photos = photos.close()  # As the page does when it is left.
        work = f"Reopen a search of {answers:,} answers, {size}"
        yield Row(work, measure(lambda: PhotoSearch(folder, "long").results(), 1, False))
        table = folder.with_name("labels.csv")
        rows = (f"{number % (count // 100)}/{number}.bmp,no" for number in range(1, count, count // answers))
        table.write_text("\n".join(["path,label", *rows]))
        label = "label", folder, "--csv", table, "--search", "table"
        yield Row(f"`repro label`, {answers:,} rows, {size}", _command(*label))
        export = "export", "long", "--out", folder.with_name("out")
        yield Row(f"`repro export`, {answers:,} answers, {size}", _command(*export))
        yield from _clicks(folder, f"{size}, {answers:,} answers")
        photo(500, 375, np.random.default_rng(0)).save(folder / "0/new.jpg")
        yield Row(f"`repro export` after one photo is added to {size}", _command(*export))
        photo(500, 375, np.random.default_rng(1)).save(folder / "0/newer.jpg")
        yield Row(f"The page's longest pause while it takes in a new photo, {size}", _longest_pause(folder))


def answer_many(photos: PhotoSearch, count: int) -> None:
    """A hundred at a time, as the search suggests them. One cluster in twenty is relevant."""
    photos.answer({photos.gallery.collection.ids[0]: "relevant"})
    while left := min(count - len(photos.answers), 100):
        ids = photos.gallery.ids_of(photos.search.suggest(left))
        is_wanted = {id_: int(photos.name_of(id_).partition("/")[0]) % 20 == 0 for id_ in ids}
        photos.answer({id_: "relevant" if is_wanted[id_] else "irrelevant" for id_ in ids})
    photos.next_grid()


def pretend_indexed(root: Path, count: int) -> None:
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


def _longest_pause(folder: Path) -> Timing:
    photos, pauses = PhotoSearch(folder, "long", wait=False), []
    while not photos.indexer.complete:
        time.sleep(0.7)  # The page asks as often.
        pauses.append(once(lambda: (photos.refresh(), photos.results())).seconds)
    return Timing(max(pauses))


def _command(*words: object) -> Timing:
    return once(partial(subprocess.run, [*REPRO, *words], check=True, capture_output=True))


def _clicks(folder: Path, size: str) -> Iterator[Row]:
    with _browser() as page, _served(folder, page, "--search", "long") as server:
        for work, button in (("Click to the next grid", "restIrrelevant"), ("Undo", "undo")):
            seconds = []
            for _ in range(5):
                page.wait_for_selector(".rf[data-busy=false]:not(:has(.rf-locked)) img[src]")
                seconds.append(page.locator(f"[data-part={button}]").evaluate(UNTIL_SHOWN))
            peak = int(Path(f"/proc/{server}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
            timing = Timing(statistics.median(seconds), peak)
            yield Row(f"{work} in a browser, {size}", timing, note="median; the server's whole memory")


@contextmanager
def _browser() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


@contextmanager
def _served(folder: Path, page: Any, *options: str) -> Iterator[int]:
    """Show `repro find` in the page, and give its process number."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command = [*REPRO, "find", folder, *options, "--no-browser", "--port", port]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            page.goto(server.stdout.readline().split()[1], timeout=120_000)
            yield server.pid
        finally:
            server.terminate()
