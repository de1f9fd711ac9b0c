import pytest
from playwright.sync_api import expect

from repro.features import networks
from repro.library import saved_searches

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not networks.installed(), reason="no deep extra")]


def test_a_click_points_and_a_spot_check_ends_with_a_bound(find, window, saved, photos):
    for file in photos.glob("*/*[1-68].jpg"):
        file.unlink()
    widget = window(find(features="dinov2_regions").address)
    widget.ready()
    image = widget.grid.first.locator("img")
    size = image.bounding_box()

    def click(x, y):
        widget.settle()
        image.click(position={"x": x * size["width"], "y": y * size["height"]})
        widget.settle()
        return [part for point in saved_searches()[0].read().points().values() for part in point]

    assert click(0.25, 0.75) == pytest.approx([0.25, 0.75], abs=0.02)
    expect(widget.grid.first.locator(".rf-point")).to_have_count(1)
    expect(widget.listing.first.locator(".rf-match")).to_have_count(1)
    assert click(0.8, 0.2) == pytest.approx([0.8, 0.2], abs=0.02)
    assert click(0.8, 0.2) == [] and widget.marks()[0] == "irrelevant"
    click(0.5, 0.5)

    widget.part("check").click()
    expect(widget.part("prompt")).to_contain_text("random pictures")
    assert widget.answers() == 1
    widget.part("confirm").click()
    expect(widget.part("cue")).to_contain_text("to go")
    while "to go" in widget.part("cue").inner_text():
        assert widget.grid.locator(".rf-match").count() == 0
        widget.press("Enter")
        widget.settle()
    expect(widget.part("checked")).to_contain_text("with 95% confidence, at least")
