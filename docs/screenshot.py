"""Write widget.png: the page of `repro find` on the demo pictures, in a search for the cat."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from repro.library import PhotoSearch

WANTED = "cat/"


def teach() -> None:
    photos = PhotoSearch("crops", "the cat")
    first = next(row for row, name in enumerate(photos.gallery.names) if name.startswith(WANTED))
    photos.add_example(photos.gallery.path(first))
    photos.answer({id_: "relevant" for id_ in photos.grid if photos.name_of(id_).startswith(WANTED)})
    photos.answer_rest("irrelevant")
    for id_ in photos.grid[:5]:
        photos.answer({id_: "relevant" if photos.name_of(id_).startswith(WANTED) else "irrelevant"})


def photograph(address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 765})
        page.goto(address)
        page.wait_for_selector(".rf[data-busy=false]:not(:has(.rf-locked)):has(.rf-tile img[src])")
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize().save(Path(__file__).with_name("widget.png"), optimize=True)  # a third of the size


if __name__ == "__main__":
    with TemporaryDirectory() as searches:
        os.environ["REPRO_SEARCHES"] = searches
        teach()
        command = [sys.executable, "-m", "repro", "find", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                photograph(server.stdout.readline().split()[1])
            finally:
                server.terminate()
