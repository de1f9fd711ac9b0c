import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_two_windows(find, window, saved):
    address = find().address
    window(address).ready()  # Until all is indexed, windows may start on different pictures.
    (first := window(address)).ready()
    second = window(address)
    first.grid.nth(0).locator("img").click()
    first.settle()
    second.page.bring_to_front()
    second.grid.nth(0).locator("img").click(delay=200)  # It has no tick here yet.
    assert second.marks()[0] == "relevant" and saved() == {"my photos": ["relevant"]}
    second.listing.first.locator("img").click()
    assert second.answers() == 2

    third = window(address)
    third.press("u")
    assert third.answers() == 2  # Those answers belong to windows that are open.
    second.page.reload()
    second.press("u")
    assert second.answers() == 1

    second.choose("rename", "renamed")
    first.press("n")
    assert first.search() == "renamed" and saved() == {"renamed": ["relevant", "irrelevant"]}
    third.page.reload()
    assert (third.search(), third.answers()) == ("renamed", 2)
    second.choose("delete")
    third.press("y")
    expect(third.part("error")).to_contain_text("deleted")
    assert saved() == {}


def test_a_reload_stays_on_the_search_that_was_open(find, window, saved):
    (widget := window(find("--no-browser", "--search", "A").address)).ready()
    widget.press("y")
    widget.choose("new", "<b>猫</b>\u3000犬")
    widget.page.reload()
    widget.press("n")
    assert widget.search() == "<b>猫</b>\u3000犬"
    assert saved() == {"A": ["relevant"], "<b>猫</b>\u3000犬": ["irrelevant"]}
    widget.choose("new", "a")
    expect(widget.part("error")).to_contain_text("already")


def test_keys_answer_the_picture_under_the_cursor(find, window):
    (widget := window(find().address, height=700)).ready()
    page = widget.page
    widget.press("y", "u", "n")
    assert widget.marks()[:2] == ["irrelevant", ""]
    page.reload()
    assert widget.cursor() == 1
    widget.press("Space")
    expect(widget.part("verdict")).to_have_text("No answer yet")
    widget.press("y", "s", "ArrowLeft", "Space")
    expect(widget.part("verdict")).to_have_text("Your answer: skip")
    widget.press("Escape")
    widget.grid.nth(5).focus()
    widget.press("y")
    assert widget.marks()[:7] == ["irrelevant", "relevant", "skip", "", "", "relevant", ""]

    for click_elsewhere in (
        lambda: page.mouse.click(2, 2),
        widget.part("cutoff").click,
        widget.part("copies").click,
    ):
        before = widget.answers()
        click_elsewhere()
        widget.press("n")
        assert widget.answers() == before + 1
    widget.part("copies").click()
    widget.press("Enter")
    page.keyboard.press("y")  # Too soon to have seen the next pictures.
    expect(widget.part("hint")).to_contain_text("Not taken")
    assert widget.answers() == 12 and widget.part("message").is_hidden()

    widget.part("size").select_option("48")
    widget.press(*["ArrowDown"] * 7)
    expect(widget.grid.nth(42)).to_be_in_viewport(ratio=0.9)
    assert widget.cursor() == 42
    for _ in range(16):  # The pictures of a pane are one stop for the Tab key.
        page.keyboard.press("Tab")
        if widget.part("export").evaluate("button => button === document.activeElement"):
            break
    expect(widget.part("export")).to_be_focused()


def test_a_whole_search_by_keys(find, window, tmp_path):
    (widget := window(find().address)).ready()
    while not widget.page.locator("[data-part=cue].rf-good").count():
        widget.press(*("y" if name.startswith("grass") else "n" for name in widget.names(widget.grid)))
        widget.press("y", "Enter")  # One key too many must not overwrite the last answer.
        widget.settle()
    widget.press("e", "ControlOrMeta+a")
    widget.page.keyboard.type(str(tmp_path / "out"))
    widget.press("Enter")
    expect(widget.part("message")).to_contain_text("Exported")
    assert sorted(file.name for file in tmp_path.glob("out/*/*/*.jpg")) == sorted(
        file.name for file in tmp_path.glob("my photos/grass/*")
    )


def test_a_phone_in_the_dark(find, window):
    (widget := window(find().address, 390, 844, color_scheme="dark", has_touch=True)).ready()
    widget.grid.first.locator("img").tap()
    assert widget.marks()[0] == "relevant"
    widget.part("destination").fill(" ")
    widget.part("export").tap()
    expect(widget.part("error")).to_be_in_viewport(ratio=1)
    assert widget.page.evaluate("document.documentElement.scrollWidth") == 390
    hint, back = widget.part("destination").evaluate(
        "box => [getComputedStyle(box, '::placeholder').color, getComputedStyle(box).backgroundColor]"
    )
    assert float(re.findall(r"[\d.]+", hint)[0]) > 0.5 and back == "rgb(23, 25, 29)"
