import http.client
import re
import socket
import time

import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

from repro.storage import shipped

pytestmark = pytest.mark.browser


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def find(start, photos, *options, **variables):
    command = ["-c", "from repro.cli import main; main()", "find", photos.name, "--features", "color_texture"]
    return start(*command, "--port", free_port(), *options, **variables).stdout.readline().split()[1]


def test_repro_find(widget, start, photos, tmp_path):
    # The "browser" that the command opens only notes what it was given.
    address = find(start, photos, BROWSER=f"sh -c 'echo $0 > {tmp_path}/opened' %s")
    connection = http.client.HTTPConnection(
        "127.0.0.1", int(re.match(r"http://127.0.0.1:(\d+)/", address)[1])
    )
    connection.request("GET", "/")
    assert connection.getresponse().status in (302, 403)  # No token, no page.
    while not ((tmp_path / "opened").exists() and (opened := (tmp_path / "opened").read_text().strip())):
        time.sleep(0.05)
    failures = []
    widget.page.on("requestfailed", lambda request: failures.append(request.failure))
    widget.page.goto(opened)
    widget.click_undo_reload_export(widget.page.reload, tmp_path / "out")
    assert "net::ERR_NAME_NOT_RESOLVED" not in failures  # It tried no other host.


def test_hasty_hands_odd_names_and_errors(widget, start, photos, tmp_path):
    page, part = widget.page, widget.part
    page.goto(find(start, photos, "--no-browser"))
    widget.ready()

    widget.grid.first.locator("img").dblclick()
    assert (widget.marks()[0], widget.answers()) == ("relevant", 1)
    part("restIrrelevant").dblclick(delay=180)  # Long enough for the next grid to arrive in between.
    assert widget.answers() == 12
    part("sampler").select_option("asymmetric")
    assert len(widget.names(widget.grid)) == 1
    for _ in range(8):  # Held down.
        page.keyboard.down("n")
        page.wait_for_timeout(60)
    page.keyboard.up("n")
    assert widget.answers() == 13
    # Three presses before the kernel can reply.
    page.locator(".rf").evaluate(
        """root => [..."yny"].map(key => root.dispatchEvent(new KeyboardEvent("keydown", {key})))"""
    )
    assert (widget.answers(), part("confirmed").inner_text()) == (14, "2")

    page.get_by_role("tab", name="Browse").click()
    part("filter").fill("onerror")
    assert widget.names(widget.listing) == ["cat/<img src=x onerror=alert(1)> é.jpg"]
    widget.listing.hover()
    widget.listing.get_by_label("Enlarge").click()
    expect(part("caption")).to_have_text("cat/<img src=x onerror=alert(1)> é.jpg")
    widget.press("y")
    expect(widget.listing).to_have_attribute("data-answer", "relevant")
    expect(part("notes")).to_contain_text("Skipped <img src=x onerror=alert(1)> é.jpg: the file is empty")
    assert page.locator("img[src=x]").count() == 0

    part("file").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"junk"})
    expect(part("error")).to_contain_text("a.jpg: not a picture")
    answers = widget.answers()
    Image.new("RGB", (2400, 1800), "green").save(tmp_path / "13 MB.bmp")
    part("file").set_input_files(tmp_path / "13 MB.bmp")
    expect(part("answered")).to_have_text(str(answers + 1))

    page.get_by_role("tab", name="Ranking").click()
    part("cutoff").fill("1")
    widget.settle()
    generous = page.locator("[data-part=listing] .rf-predicted").count()
    part("cutoff").fill("99")
    widget.settle()
    assert page.locator("[data-part=listing] .rf-predicted").count() < generous
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("document.querySelector('.rf').scrollWidth <= 360")


def test_jupyterlab(widget, start, photos, tmp_path):
    notebook = nbformat.read(shipped("notebooks") / "find.ipynb", 4)
    notebook.cells[1].source += f"\nfolder, features = {str(photos)!r}, 'color_texture'"
    nbformat.write(notebook, tmp_path / "find.ipynb")
    port, page = free_port(), widget.page
    server = start(
        *("-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        *("--IdentityProvider.token=test", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"),
        *("--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"),
    )
    while not list(tmp_path.glob("jupyter_runtime_dir/jpserver-*.json")):
        assert server.poll() is None
        time.sleep(0.1)
    page.goto(f"http://127.0.0.1:{port}/lab/tree/find.ipynb?token=test")
    context = "window.jupyterapp?.shell.currentWidget?.sessionContext"

    def run():
        page.wait_for_function(f"{context}?.kernelDisplayStatus === 'idle'")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(2)")

    def restart():
        page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
        page.evaluate(f"{context}.restartKernel()")
        run()

    run()
    widget.click_undo_reload_export(restart, tmp_path / "out")
    marks = widget.marks()
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.reload()  # The same kernel, this time.
    assert widget.marks() == marks
    # Had JupyterLab seen the keys, it would have added or changed cells.
    assert page.evaluate("jupyterapp.shell.currentWidget.model.cells.length") == len(notebook.cells)
