"""The player, on the landing page and in the race."""

import io
import math
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from .harness import PHONE, drawn, pixel_of, serve, settled, to_end

CALM = {"reduced_motion": "reduce"}
ORANGE = (201, 79, 0)


def bowl(theta):
    return (theta - 2.5) ** 2 - 1


def run(visit, query="", **options):
    page = visit(f"/?only=own{query}", **options)
    return page, drawn(page)


def colour_at(page, x, y):
    clip = {"x": round(x) - 1, "y": round(y) - 1, "width": 3, "height": 3}
    return Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB").getpixel((1, 1))


def test_three_rates_play_on_the_first_screen_with_no_click(visit):
    page = visit("/")
    player = drawn(page)
    expect(player).to_have_attribute("data-lr", "0.01,0.8,1.1")
    expect(player.locator("figcaption .dl-badge")).to_have_text(
        ["Converged", "Converged", "Diverged"]
    )
    expect(player).to_contain_text("1.2 times the last")
    frame, bar = player.locator(".dl-frame").nth(2), player.locator(".dl-bar").bounding_box()
    assert player.locator(".dl-panel").nth(2).bounding_box()["y"] < 140
    assert bar["y"] + bar["height"] <= 768
    before = frame.screenshot()
    page.wait_for_function("root => root.dataset.step >= 3", arg=player.element_handle())
    assert frame.screenshot() != before
    to_end(player)
    expect(player).to_have_attribute("data-step", "423")
    low, high = player.locator(".dl-plot").nth(2).evaluate("plot => plot.layout.xaxis.range")
    assert low < -4.97
    assert high > 8.73
    for word in ("NaN", "Infinity", "undefined"):
        expect(page.locator("body")).not_to_contain_text(word)


def test_reduced_motion_shows_the_whole_run_still(visit):
    player = drawn(visit("/", **CALM))
    expect(player).to_have_attribute("data-step", "423")
    expect(player).to_have_attribute("data-playing", "false")


def test_the_drawn_point_sits_where_the_numbers_say(visit):
    page, player = run(visit, "&lr=1.1&at=0", **CALM)
    player.get_by_role("button", name="One step forward").click()
    expect(player).to_have_attribute("data-step", "1")
    expect(player.get_by_test_id("readout")).to_contain_text("θ₁ = 0 − 1.1 × (−5) = 5.5")
    assert colour_at(page, *pixel_of(player, 5.5, bowl(5.5))) == pytest.approx(ORANGE, abs=12)
    assert colour_at(page, *pixel_of(player, 4.0, bowl(4.0))) != pytest.approx(ORANGE, abs=40)


def test_keys_step_scrub_and_replay(visit):
    _, player = run(visit, "&at=0", **CALM)
    for key, step in [("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1), ("End", 45)]:
        player.press(key)
        expect(player).to_have_attribute("data-step", str(step))
    player.locator(".dl-scrubber").fill("7")
    expect(player).to_have_attribute("data-step", "7")
    expect(player.get_by_role("status")).to_contain_text("Step 7")
    player.press("r")
    expect(player).to_have_attribute("data-playing", "true")
    player.press(" ")
    expect(player).to_have_attribute("data-playing", "false")


def test_a_click_and_a_drag_move_the_start(visit):
    page, player = run(visit, **CALM)
    start = player.get_by_role("textbox", name="Start")
    page.mouse.click(*pixel_of(player, 5.0, 3.0))
    settled(player)
    assert float(start.input_value()) == pytest.approx(5.0, abs=0.02)
    player.locator(".dl-handle").hover()
    page.mouse.down()
    page.mouse.move(*pixel_of(player, 1.0, 3.0), steps=4)
    page.mouse.up()
    settled(player)
    assert float(start.input_value()) == pytest.approx(1.0, abs=0.02)


def test_a_tap_moves_the_start_on_a_phone(visit):
    page = visit("/race?surface=bowl", **PHONE, **CALM)
    player = drawn(page)
    page.touchscreen.tap(*pixel_of(player, 1.0, -1.0))
    settled(player)
    start = page.url.partition("start=")[2].partition("&")[0]
    assert [float(word) for word in start.split(",")] == pytest.approx([1, -1], abs=0.05)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= 390


def test_the_path_follows_the_slider_while_it_is_held_and_snaps_to_the_limit(visit):
    page, player = run(visit)
    box = player.get_by_test_id("lr").bounding_box()
    band = player.locator("[data-band=explodes]").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.3, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(band["x"] + 2, box["y"] + 10, steps=5)
    expect(player).to_have_attribute("data-lr", "1")
    expect(player).to_have_attribute("data-playing", "false")
    expect(player.get_by_test_id("story")).to_contain_text("Oscillating")
    page.mouse.move(box["x"] + box["width"] * 0.2, box["y"] + 10)
    page.mouse.up()
    expect(player).to_have_attribute("data-playing", "true")


def test_a_typed_rate_diverges_and_its_remedy_mends_it(visit):
    _, player = run(visit, **CALM)
    box = player.locator(".dl-side .dl-number")
    box.fill("1.001")
    box.press("Enter")
    settled(player)
    story = player.get_by_test_id("story")
    expect(story).to_contain_text("Diverged")
    story.get_by_role("button", name="Use the rate").click()
    settled(player)
    expect(story).to_contain_text("Converged")


def test_a_mistake_in_a_function_is_pointed_at_and_nothing_typed_is_lost(visit):
    page, player = run(visit, **CALM)
    box = player.get_by_role("textbox", name="Function")
    box.fill("x² + @y")
    box.press("Enter")
    settled(player)
    expect(box).to_have_value("x² + @y")
    expect(box).to_have_attribute("aria-invalid", "true")
    assert (
        box.evaluate("input => input.value.slice(input.selectionStart, input.selectionEnd)") == "@"
    )
    box.fill("f(x,y) = x² + 3（y − 1）^2")
    box.press("Enter")
    settled(player)
    expect(player.get_by_test_id("story")).to_contain_text("Converged")
    expect(page.locator(".katex")).to_have_count(3)


def test_at_rest_the_paths_are_plotly_traces_under_the_overlay(visit):
    page = visit("/race?surface=bowl&start=-2,1&runs=gd:0.1&at=3")
    player = drawn(page)
    markers = player.locator(".dl-plot.dl-resting").first.locator(".scatterlayer .point")
    expect(markers).to_have_count(4)
    box = markers.last.bounding_box()
    centre = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert centre == pytest.approx(pixel_of(player, -2 * 0.8**3, 0.8**3), abs=1)
    # The head of the path, larger than a marker, is painted on the canvas.
    assert colour_at(page, centre[0], centre[1] + 3) == pytest.approx(ORANGE, abs=12)


def test_in_3d_the_overlay_lies_on_the_traces_and_the_camera_survives(visit):
    page = visit("/race?surface=bowl&start=-2,1&runs=gd:0.1&solid=1", **CALM)
    player = drawn(page)
    plot = player.locator(".dl-plot").first
    eye = "plot => Object.values(plot._fullLayout.scene._scene.getCamera().eye)"
    expect(player.locator(".dl-plot.dl-resting")).to_have_count(2)
    opening = plot.evaluate(eye)
    page.mouse.move(300, 250)
    page.mouse.down()
    page.mouse.move(360, 270, steps=3)
    page.wait_for_function(f"plot => ({eye})(plot)[0] < 0.4", arg=plot.element_handle())
    page.mouse.up()
    rate = player.locator(".dl-side .dl-number")
    rate.fill("0.2")
    rate.press("Enter")
    expect(player).to_have_attribute("data-lr", "0.2")
    assert "start=-2,1&" in page.url
    expect(player.locator(".dl-plot.dl-resting")).to_have_count(2)
    assert math.dist(plot.evaluate(eye), opening) > 0.1
    # The ring is placed by the overlay; WebGL draws the first dot of the path.
    ring = player.locator(".dl-handle").bounding_box()
    clip = {"x": ring["x"] + 19, "y": ring["y"] + 19, "width": 6, "height": 6}
    pixels = np.asarray(Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB"))
    assert np.abs(pixels.astype(int) - ORANGE).max(axis=2).min() < 40


def test_a_fair_race_and_a_look_inside_a_step(visit):
    player = drawn(visit("/race", **CALM))
    player.get_by_role("button", name="Make it a fair race").click()
    settled(player)
    expect(player.get_by_test_id("story")).to_contain_text("won")
    expect(player.get_by_test_id("results")).to_contain_text("Rates seen to reach it")
    player.get_by_role("combobox", name="Look closer").select_option("inside:2")
    player.get_by_role("button", name="Arithmetic").click()
    expect(player.get_by_test_id("readout")).to_contain_text("v = 0.9 ×")


def test_a_guess_is_answered_only_once_the_run_has_played(visit):
    _, player = run(visit)
    player.get_by_text("Predict, then watch").click()
    player.get_by_role("button", name="It flies off").first.click()
    expect(player).to_have_attribute("data-lr", "0.95")
    expect(player.get_by_test_id("story")).to_be_hidden()
    answer = player.locator(".dl-intro").get_by_text("Not this time. The answer: It settles.")
    expect(answer).to_be_hidden()
    to_end(player)
    expect(answer).to_be_visible()


def test_a_deep_link_is_the_first_visit_to_a_fresh_server(visit):
    with serve() as fresh:
        page = visit("/race?surface=saddle&runs=adam:0.25", at=fresh)
        expect(drawn(page)).to_have_attribute("data-lr", "0.25")
        page.get_by_role("link", name="Learning rate").click()
        expect(drawn(page)).to_have_attribute("data-lr", "0.01,0.8,1.1", timeout=60_000)
        page.close()


def test_the_browser_chooses_the_language_and_a_switch_keeps_the_state(visit):
    page, player = run(visit, "&lr=0.3", locale="zh-CN", **CALM)
    expect(player).to_contain_text("学习率")
    page.get_by_role("button", name="English").click()
    expect(player).to_contain_text("Learning rate")
    expect(player).to_have_attribute("data-lr", "0.3")


def test_a_tap_just_below_a_point_hits_it(visit):
    page = visit("/regression?data=pizza", **PHONE, **CALM)
    player = drawn(page)
    x, y = pixel_of(player, 10, 13)
    page.touchscreen.tap(x, y + 6)
    settled(player)
    assert "points=6:7,8:9,14:17.5,18:18&" in page.url


def test_a_refused_choice_is_explained_at_its_control(visit):
    player = drawn(visit("/your_data", **CALM))
    player.locator('[data-fold="more"] summary').click()
    model = player.locator('.dl-control:has(option[value="logistic"])')
    model.locator("select").select_option("logistic")  # of a price
    expect(model.get_by_role("alert")).to_be_in_viewport(ratio=1)
    model.locator("select").select_option("linear")
    expect(player.locator(".dl-problem").locator("visible=true")).to_have_count(0)


def test_the_second_click_of_a_double_click_does_nothing(visit):
    player = drawn(visit("/race", **CALM))
    player.locator('[data-fold="racers"] summary').click()
    player.get_by_role("button", name="Remove").first.click()
    expect(player.get_by_test_id("lr")).to_have_count(3)
    player.page.mouse.down(click_count=2)
    player.page.mouse.up(click_count=2)
    settled(player)
    expect(player.get_by_test_id("lr")).to_have_count(3)


@pytest.mark.parametrize("solid", [0, 1])
def test_the_toolbar_changes_language_with_the_page(visit, solid):
    page = visit(f"/race?surface=bowl&solid={solid}", **CALM)
    player = drawn(page)
    tools = player.locator(".modebar-btn")
    words = (
        ("Reset the camera", "还原视角")
        if solid
        else ("Save this picture (PNG)", "保存这张图（PNG）")
    )
    expect(tools.last).to_have_attribute("data-title", words[0])
    page.get_by_role("button", name="中文").click()
    expect(tools.last).to_have_attribute("data-title", words[1])
    labels = player.evaluate(
        """root => [...root.querySelectorAll("button, input, select, canvas")]
            .flatMap((node) => [node.title, node.ariaLabel, node.dataset.title]).join(" ")"""
    )
    names = {"Adam", "AdaGrad", "RMSProp", "Rosenbrock", "Himmelblau", "Beale", "Rastrigin", "PNG"}
    assert set(re.findall("[A-Za-z]{3,}", labels)) <= names
    if not solid:
        player.locator(".dl-frame").first.hover()
        with page.expect_download():
            tools.last.click()
        expect(page.locator(".plotly-notifier")).to_contain_text("图片已保存")
