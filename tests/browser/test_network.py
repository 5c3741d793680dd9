import numpy as np
from playwright.sync_api import expect

from .harness import PHONE, drawn, pixel_of, settled, to_end

# Whether the pale wash between the points is more blue than red, around each of these places.
BLUE = """(root, places) => {
    const { canvas, projection } = root.player.panels.get("points").picture;
    return places.map((place) => {
        const [x, y] = projection.toPixel(...place).map((pixel) => pixel * devicePixelRatio);
        const { data } = canvas.getContext("2d").getImageData(x - 8, y - 8, 16, 16);
        let lead = 0;
        for (let i = 0; i < 1024; i += 4) if (data[i + 3] < 80) lead += data[i + 2] - data[i];
        return lead > 0;
    });
}"""


def picture(player, panel):
    player.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return player.locator(f"[data-panel={panel}] canvas").evaluate("canvas => canvas.toDataURL()")


def test_it_opens_on_a_network_that_is_learning_and_whole_on_the_first_screen(visit):
    page = visit("/network")
    player = drawn(page)
    expect(player).not_to_have_attribute("data-step", "0")
    to_end(player)
    expect(player).to_have_attribute("data-step", "1000")
    expect(page.get_by_test_id("story")).to_contain_text("Trained")
    for part in (".dl-story", "[data-panel=points]", "[data-panel=network]", "[data-panel=loss]"):
        box = player.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 768


def test_the_regions_are_those_of_the_data_and_scrub_both_ways(visit):
    player = drawn(visit("/network?data=xor&at=0"))
    at_first = picture(player, "points"), picture(player, "network")
    to_end(player)
    assert picture(player, "network") != at_first[1]
    places = [[x, y] for x in (-0.6, 0.5) for y in (-0.5, 0.6)]
    assert player.evaluate(BLUE, places) == [bool(np.prod(place) > 0) for place in places]
    player.press("Home")
    assert (picture(player, "points"), picture(player, "network")) == at_first


def test_a_click_adds_a_point_that_the_network_learns(visit):
    page = visit("/network?data=blobs&at=1000")
    player = drawn(page)
    assert player.evaluate(BLUE, [[1.05, 1.05]]) == [True]
    page.mouse.click(*pixel_of(player, -1.1, 1.1))
    player.get_by_role("button", name="Click adds amber").click()
    settled(player)
    page.mouse.click(*pixel_of(player, 1.1, 1.1))
    page.wait_for_url("**1.1:1.1:0**")
    settled(player)
    to_end(player)
    picture(player, "points")
    assert player.evaluate(BLUE, [[1.15, 1.15], [0.45, 0.45]]) == [False, True]


def test_a_failure_is_named_and_its_remedy_mends_it(visit):
    page = visit("/network?at=0", **PHONE)
    player, story = drawn(page), page.get_by_test_id("story")
    player.get_by_role("button", name="Equal weights").click()
    expect(story.locator(".dl-badge")).to_have_attribute("data-verdict", "identical_units")
    story.locator("[data-style=remedies] button").first.click()
    expect(story.locator(".dl-badge")).to_have_attribute("data-verdict", "trained")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_switch_keeps_the_moment_on_show(visit):
    player = drawn(visit("/network?at=40"))
    for name, panel in (("Map", "map"), ("3-D", "map"), ("Sharpness", "sharpness")):
        player.get_by_role("button", name=name, exact=True).click()
        settled(player)
        expect(player.locator(f"[data-panel={panel}]")).to_be_visible()
        expect(player).to_have_attribute("data-step", "40")


def test_on_your_data_the_regions_replace_the_line_and_every_row_stays(visit):
    player = drawn(visit("/your_data?at=5&more=1"))
    scatter = player.locator("[data-panel=scatter]")
    expect(scatter.locator(".dl-resting")).to_be_visible()
    player.get_by_label("Data", exact=True).select_option("exam")
    settled(player)
    to_end(player)
    expect(scatter.locator(".dl-resting")).to_be_visible()
    expect(scatter.locator(".point:visible")).to_have_count(120)
    player.get_by_role("button", name="Network", exact=True).click()
    expect(player.get_by_test_id("story")).to_contain_text("and the line")
    expect(scatter.locator(".js-line:visible")).to_have_count(0)
    expect(scatter.locator(".point:visible")).to_have_count(120)
