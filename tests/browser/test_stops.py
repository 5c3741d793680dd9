"""A slider draws from the stops that were sent ahead, and what it draws is the true run."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from descent_lab import core, show

from .harness import drawn, settled

BOWL = "/?only=own"  # (θ − 2.5)² − 1 from 0: each step multiplies the miss by 1 − 2η

# Counts what the page sends to the server.
COUNT = """() => {
    const send = WebSocket.prototype.send;
    window.sent = 0;
    WebSocket.prototype.send = function (data) { window.sent++; send.call(this, data) };
}"""
ON_SHOW = """root => {
    const { tracks, panels, story } = root.player.scene;
    const { x } = panels[0].layers.find(({ kind }) => kind === "path");
    return { steps: [...tracks[0].times], x: [...x], verdict: story[0]?.badge.verdict };
}"""


def ready(player, index=0):
    """A rate slider that has been pointed at until it has all its stops."""
    slider = player.get_by_test_id("lr").nth(index)
    slider.hover()
    expect(player).to_have_attribute("data-stops", re.compile("."))
    return slider


def point_at(slider, share):
    box = slider.bounding_box()
    slider.page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2, steps=2)


def true_rate_on_show(player, slider):
    """Checks the path and the verdict against the closed form, for the rate in the box."""
    lr = float(player.locator(".dl-ranged .dl-number").first.input_value())
    assert lr == float(player.get_attribute("data-lr"))
    assert lr == float(slider.get_attribute("aria-valuetext"))
    shown = player.evaluate(ON_SHOW)
    expected = 2.5 - 2.5 * (1 - 2 * lr) ** np.array(shown["steps"])
    assert shown["x"] == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert shown["verdict"] == ("converged" if lr < 1 else "diverged")
    return lr


def drag_along(player, slider):
    point_at(slider, 0.5)
    slider.page.mouse.down()
    rates = []
    for share in (0.3, 0.45, 0.65, 0.95, 0.7):
        point_at(slider, share)
        expect(player).not_to_have_attribute("data-lr", f"{rates[-1]:g}" if rates else "")
        rates.append(true_rate_on_show(player, slider))
    assert rates[0] < rates[1] < rates[2] < rates[4] < 1 < rates[3]
    return rates[-1]


def test_a_drag_and_the_keys_draw_the_true_run_and_send_nothing_until_released(visit):
    page = visit(BOWL)
    player = drawn(page)
    slider = ready(player)
    page.evaluate(COUNT)
    last = drag_along(player, slider)
    assert page.evaluate("sent") == 0
    page.mouse.up()
    settled(player)
    assert page.evaluate("sent") == 1
    expect(page).to_have_url(re.compile(f"lr={last:g}&"))

    for _ in range(3):
        page.keyboard.down("ArrowLeft")
        before, last = last, true_rate_on_show(player, slider)
        assert last < before
    assert page.evaluate("sent") == 1
    page.keyboard.up("ArrowLeft")
    expect(page).to_have_url(re.compile(f"lr={last:g}&"))


def test_stops_are_dropped_when_another_setting_changes(visit):
    page = visit(BOWL)
    player = drawn(page)
    ready(player)
    page.mouse.move(0, 0)
    start = player.get_by_role("textbox", name="Start")
    start.fill("5")
    start.press("Enter")
    expect(player).to_have_attribute("data-stops", "")
    slider = player.get_by_test_id("lr")
    point_at(slider, 0.5)
    page.mouse.down()
    point_at(slider, 0.3)
    page.wait_for_function("root => +root.dataset.lr < 0.15", arg=player.element_handle())
    settled(player)
    assert player.evaluate(ON_SHOW)["x"][0] == 5


def test_a_hidden_outcome_stays_hidden_along_a_drag(visit):
    page = visit(f"{BOWL}&hide=1&at=0")
    player = drawn(page)
    slider = ready(player)
    page.evaluate(COUNT)
    before = player.locator(".dl-body").inner_text()
    page.mouse.down()
    for share in (0.6, 0.99):
        point_at(slider, share)
        assert player.locator(".dl-body").inner_text() == before
        assert player.get_attribute("data-step") == "0"
    page.wait_for_function("root => +root.dataset.lr > 2", arg=player.element_handle())
    assert page.evaluate("sent") == 0


def test_a_slider_is_live_from_disk_in_an_export_and_in_a_notebook(visit, browser, tmp_path):
    page = visit(BOWL)
    drawn(page).get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="HTML").click()
    download.value.save_as(tmp_path / "export.html")
    page.close()
    show(core.descend("(x - 2.5)^2 - 1", [0], lr=0.1, max_steps=2000)).save(tmp_path / "cell.html")
    for name in ("export", "cell"):
        with browser.new_context(offline=True) as context:
            page = context.new_page()
            page.goto((tmp_path / f"{name}.html").as_uri())
            player = drawn(page)
            slider = ready(player)
            last = drag_along(player, slider)
            page.mouse.up()
            expect(player).to_have_attribute("data-playing", "true")
            slider.press("ArrowRight")
            assert true_rate_on_show(player, slider) > last
