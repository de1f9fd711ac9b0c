"""The server's guards, and what the page does when the server goes away."""

import http.client
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def ticks(widget):
    return widget.page.locator("[data-part=grid] .rf-tile[data-answer=relevant]").count()


def test_it_refuses_strangers_and_runs_nothing_from_the_current_folder(
    find, port, window, tmp_path, empty_cache
):
    for module in ("anywidget", "tornado", "joblib", "numpy"):
        (tmp_path / f"{module}.py").write_text("open('ran', 'w')")
    for number in range(200):  # Enough for several workers.
        Image.new("RGB", (20, 20), (number, 0, 0)).save(tmp_path / f"my photos/{number}.png")
    (long := tmp_path / ("t" * 120)).mkdir()
    server = find(TMPDIR=str(long), REPRO_CACHE=str(empty_cache))
    query = server.address.partition("?")[2]

    def status(path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert (status(f"/?{query}"), status(f"/socket?{query}", **UPGRADE)) == (200, 101)
    for path, headers in [("/", {}), ("/socket", UPGRADE)]:
        assert status(path, **headers) == status(f"{path}?token=%C3%A9", **headers) == 403
        for foreign in ({"Host": "other.invalid"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
            assert status(f"{path}?{query}", **headers, **foreign) == 403
    widget = window(server.address)
    widget.ready()
    for _ in range(3):
        widget.page.reload()
        widget.ready()
    assert psutil.Process(server.pid).children() == [] and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("while_indexing", [False, True])
def test_a_killed_server_is_noticed_and_picked_up_again(
    find, window, saved, photos, empty_cache, while_indexing
):
    if while_indexing:
        for number, pixels in enumerate(
            np.random.default_rng(0).integers(0, 256, (2500, 16, 24, 3), np.uint8)
        ):
            Image.fromarray(pixels).resize((300, 200)).save(photos / f"{number}.jpg")
    options = {"features": "correlogram", "REPRO_CACHE": str(empty_cache), "LOKY_MAX_CPU_COUNT": "1"}
    server = find(**options)
    widget = window(server.address)
    if not while_indexing:
        widget.ready()
    widget.grid.nth(0).locator("img").click()
    expect(widget.grid.nth(0)).to_have_attribute("data-answer", "relevant")
    assert widget.part("indexing").is_visible() == while_indexing
    names = widget.names(widget.grid)

    server.kill()
    expect(widget.part("status")).to_contain_text("nothing is being saved", timeout=1000)
    widget.grid.nth(1).locator("img").click()
    expect(widget.part("hint")).to_contain_text("not saved")
    assert ticks(widget) == 1

    assert find(**options).address == server.address
    expect(widget.part("status")).to_be_hidden()
    assert widget.names(widget.grid) == names
    widget.grid.nth(2).locator("img").click()
    assert widget.marks()[:3] == ["relevant", "", "relevant"]
    assert saved() == {"my photos": ["relevant", "relevant"]}


def test_a_frozen_server_gives_no_tick_until_it_has_saved(find, window, saved):
    server = find()
    (widget := window(server.address)).ready()
    server.send_signal(signal.SIGSTOP)
    try:
        widget.grid.first.locator("img").click()
        expect(widget.part("status")).to_be_visible(timeout=1500)
        assert (ticks(widget), saved()) == (0, {})
    finally:
        server.send_signal(signal.SIGCONT)
    assert widget.marks()[0] == "relevant" and saved() == {"my photos": ["relevant"]}


def test_a_waiting_page_keeps_its_token_from_whatever_takes_the_port(find, window, port):
    asked = []

    class Stranger(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()

    server = find()
    widget = window(server.address)
    server.kill()
    server.wait()
    with HTTPServer(("127.0.0.1", port), Stranger) as stranger:
        threading.Thread(target=stranger.serve_forever).start()
        while len(asked) < 3:
            widget.page.wait_for_timeout(100)
        stranger.shutdown()
    assert server.address.partition("token=")[2] not in "".join(asked)
