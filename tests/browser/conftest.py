import os
import shutil
import socket
import subprocess
import sys

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from repro import datasets
from repro.library import saved_searches

MARKUP = "<img src=x onerror=alert(1)> é.jpg"
expect.set_options(timeout=60_000)


class Widget:
    """The search widget in a page, as its user sees it."""

    def __init__(self, page):
        self.page = page
        self.grid = page.locator("[data-part=grid] .rf-tile")
        self.listing = page.locator("[data-part=listing] .rf-tile")

    def part(self, name):
        return self.page.locator(f"[data-part={name}]")

    def settle(self, part=""):
        """Wait until the page has its replies, and its pictures take answers."""
        self.page.wait_for_selector(
            f".rf[data-busy=false]:not(:has({part} .rf-locked)):has(.rf-tile img[src])"
        )

    def ready(self):
        self.settle()
        expect(self.part("indexing")).to_be_hidden()
        self.settle()

    def names(self, tiles):
        self.settle()
        return tiles.evaluate_all("tiles => tiles.map(tile => tile.firstElementChild.title)")

    def marks(self):
        self.settle()
        return self.grid.evaluate_all("tiles => tiles.map(tile => tile.dataset.answer)")

    def answers(self):
        self.settle()
        return int(self.part("answered").inner_text())

    def cursor(self):
        self.settle()
        return self.grid.evaluate_all("tiles => tiles.findIndex(tile => tile.matches('.rf-cursor'))")

    def choose(self, action, name=None):
        """Make, rename or delete a search."""
        self.part(action).click()
        if name:
            self.part("name").fill(name)
        self.part("confirm").click()
        self.settle()

    def search(self):
        self.settle()
        return self.part("searches").locator(":checked").inner_text()

    def press(self, *keys):
        for key in keys:
            self.settle(".rf-ask")
            self.page.keyboard.press(key)

    def click_undo_reload_export(self, reload, destination):
        """The whole round, which must work wherever the widget is shown."""
        self.ready()
        first = self.names(self.grid)
        position = next(i for i, name in enumerate(first) if name.startswith("rocket"))
        assert self.names(self.listing) == []
        self.grid.nth(position).locator("img").click()
        ranking = self.names(self.listing)
        assert all(name.startswith("rocket") for name in ranking[:3])

        self.press("Enter")
        assert self.answers() == 12 and set(self.names(self.grid)).isdisjoint(first)
        assert self.names(self.listing) != ranking
        self.part("undo").click()
        assert (self.answers(), self.names(self.grid), self.names(self.listing)) == (1, first, ranking)
        self.press("s", "n")
        assert [mark for mark in self.marks() if mark != "relevant"][:2] == ["skip", "irrelevant"]
        self.grid.nth(5).get_by_label("Relevant", exact=True).click()
        marks, ranking = self.marks(), self.names(self.listing)

        reload()
        self.ready()
        assert (self.names(self.grid), self.marks(), self.names(self.listing)) == (first, marks, ranking)

        self.part("destination").fill(str(destination))
        self.grid.nth(11).get_by_label("Relevant", exact=True).click()
        self.press("e", "Enter")
        expect(self.part("message")).to_contain_text("Exported")
        confirmed = [name for name, mark in zip(first, self.marks(), strict=True) if mark == "relevant"]
        assert first[11] in confirmed
        copies = {file.name for file in destination.glob("*/confirmed/*")}
        assert copies == {name.partition("/")[2] for name in confirmed}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # No name resolves, so a page can reach nothing but the servers that the tests start.
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)


@pytest.fixture
def window(browser):
    """Opens a window, on an address if one is given. No script of any may fail."""
    pages, errors = [], []

    def window(address=None, width=1400, height=1100, **options):
        pages.append(page := browser.new_page(viewport={"width": width, "height": height}, **options))
        page.set_default_timeout(60_000)
        widget = Widget(page)
        if address:
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(address)
            widget.settle()
        return widget

    yield window
    for page in pages:
        page.close()
    assert not errors


@pytest.fixture
def widget(window):
    return window()


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def find(start, photos, port):
    """Runs `repro find` on the photos, and returns its process, which has an `address`."""

    def find(*options, folder=photos.name, features="color_texture", **variables):
        command = ["-P", "-c", "from repro.cli import main; main()", "find", folder, "--features", features]
        process = start(*command, "--port", port, *(options or ["--no-browser"]), **variables)
        process.address = process.stdout.readline().split()[1]
        return process

    return find


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Reads from disk the answers of every search."""
    monkeypatch.setenv("REPRO_SEARCHES", str(tmp_path / "repro_searches"))
    return lambda: {search.name: list(search.read().answers().values()) for search in saved_searches()}


@pytest.fixture
def photos(tmp_path):
    crops = datasets.load("crops")
    for kind in ("cat", "grass", "rocket"):
        (tmp_path / "my photos" / kind).mkdir(parents=True)
        for row in range(first := 50 * crops.class_names.index(kind), first + 25):
            Image.fromarray(crops.image(row)).save(tmp_path / "my photos" / kind / f"{row}.jpg")
    (tmp_path / "my photos/cat/100.jpg").rename(tmp_path / "my photos/cat" / MARKUP)
    (tmp_path / "my photos" / MARKUP).touch()
    return tmp_path / "my photos"


@pytest.fixture
def start(tmp_path):
    """Start Python with settings of its own, and stop it after the test."""
    folders = ("REPRO_SEARCHES", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    env = os.environ | {name: str(tmp_path / name.lower()) for name in folders}
    processes = []

    def start(*arguments, **variables):
        command = [sys.executable, *map(str, arguments)]
        processes.append(
            subprocess.Popen(command, env=env | variables, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
        )
        return processes[-1]

    yield start
    for process in processes:
        process.terminate()
        process.communicate(timeout=60)
