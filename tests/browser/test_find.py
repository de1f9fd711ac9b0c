import time

import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

from repro.storage import shipped

pytestmark = pytest.mark.browser


def test_repro_find(widget, find, tmp_path):
    # The "browser" that the command opens only notes what it was given.
    find("--browser", BROWSER=f"sh -c 'echo $0 > {tmp_path}/opened' %s")
    while not ((tmp_path / "opened").exists() and (opened := (tmp_path / "opened").read_text().strip())):
        time.sleep(0.05)
    failures = []
    widget.page.on("requestfailed", lambda request: failures.append(request.failure))
    widget.page.goto(opened)
    assert "token" not in opened and widget.page.request.get(opened).status == 403  # It works once.
    widget.click_undo_reload_export(widget.page.reload, tmp_path / "out")
    assert "net::ERR_NAME_NOT_RESOLVED" not in failures  # It tried no other host.


def test_hasty_hands_odd_names_and_errors(widget, find, tmp_path):
    page, part = widget.page, widget.part
    page.goto(find().address)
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
    # Three presses before the server can reply.
    press_all = "keys => [...keys].map(key => document.body.dispatchEvent("
    page.evaluate(press_all + "new KeyboardEvent('keydown', {key, bubbles: true})))", "yny")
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

    answers = widget.answers()
    Image.new("RGB", (2400, 1800), "green").save(tmp_path / "13 MB.bmp")
    (tmp_path / "a.jpg").write_bytes(b"junk")
    (tmp_path / "b.jpg").touch()
    part("file").set_input_files([tmp_path / name for name in ("a.jpg", "13 MB.bmp", "b.jpg")])
    for notice, text in [
        ("error", "a.jpg: not a"),
        ("error", "b.jpg: the file"),
        ("message", "Added 13 MB.bmp"),
    ]:
        expect(part(notice)).to_contain_text(text)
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


def test_jupyterlab(widget, start, photos, port, tmp_path):
    notebook = nbformat.read(shipped("notebooks") / "find.ipynb", 4)
    notebook.cells[1].source += f"\nfolder, features = {str(photos)!r}, 'color_texture'"
    nbformat.write(notebook, tmp_path / "find.ipynb")
    page = widget.page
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
        before = widget.marks()
        page.evaluate(f"{context}.restartKernel()")
        expect(widget.part("status")).to_contain_text("kernel does not answer", timeout=1500)
        widget.grid.nth(before.index("")).locator("img").click()
        expect(widget.part("hint")).to_contain_text("not saved")
        assert widget.grid.nth(before.index("")).get_attribute("data-answer") == ""
        page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
        run()

    run()
    widget.click_undo_reload_export(restart, tmp_path / "out")
    # No button lies hidden over a picture of the ranking.
    confirmed, picture = int(widget.part("confirmed").inner_text()), widget.listing.first.locator("img")
    box = picture.bounding_box()
    picture.click(position={"x": 0.4 * box["width"], "y": box["height"] - 4})
    expect(widget.part("confirmed")).to_have_text(str(confirmed + 1))
    marks = widget.marks()
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.reload()  # The same kernel, this time.
    assert widget.marks() == marks
    # Had JupyterLab seen the keys, it would have added or changed cells.
    assert page.evaluate("jupyterapp.shell.currentWidget.model.cells.length") == len(notebook.cells)
