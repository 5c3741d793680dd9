import re

from playwright.sync_api import expect

from .harness import PHONE, drawn, pixel_of, settled, to_end


def test_it_opens_playing_and_prices_a_pizza(visit):
    page = visit("/regression")
    player = drawn(page)
    expect(player).not_to_have_attribute("data-step", "0")
    expect(player).to_contain_text("price = 13.68")
    box = player.get_by_role("textbox", name="Predict for diameter")
    box.fill("16")
    box.press("Enter")
    expect(player).to_contain_text("price = 17.59")
    player.get_by_text("This run in figures").click()
    player.get_by_role("row", name="Noisy line").get_by_role("button").click()
    settled(player)
    to_end(player)
    expect(player).to_have_attribute("data-step", "1751")
    expect(page.get_by_test_id("readout")).to_contain_text("y = 4.02146 + 3.00706 × x")


def test_the_worked_step_is_there_for_a_pause_and_not_at_rest(visit):
    player = drawn(visit("/regression?start=0,0&at=1"))
    # From zero, the intercept's gradient is minus the mean price.
    step = player.get_by_text(re.compile("^intercept: "))
    expect(step).to_have_text("intercept: 0 − 0.01 × (−12.9) = 0.129, a move of 0.129")
    expect(step).to_be_visible()
    to_end(player)
    expect(step).to_be_hidden()


def test_the_line_is_dragged_by_hand_and_then_left_to_descent(visit):
    page = visit("/regression?at=0")
    player = drawn(page)
    story, dot = page.get_by_test_id("story"), player.locator('[data-panel="map"] .dl-handle')
    before = dot.bounding_box()
    player.get_by_role("button", name="The right end").hover()
    page.mouse.down()
    page.mouse.move(*pixel_of(player, 19, 20), steps=4)
    expect(story).to_contain_text("Your line")
    page.mouse.up()
    settled(player)
    expect(player).to_have_attribute("data-step", "0")
    expect(player).to_have_attribute("data-playing", "false")
    assert dot.bounding_box()["y"] < before["y"] - 50
    story.get_by_role("button", name="Let descent try").click()
    expect(player).not_to_have_attribute("data-step", "0")
    expect(story).to_contain_text("Converged")


def test_the_other_convention_diverges_and_the_remedy_mends_it(visit):
    page = visit("/regression?solid=1")
    player, story = drawn(page), page.get_by_test_id("story")
    player.get_by_text("More settings").click()
    player.get_by_role("button", name="mean (1/m)", exact=True).click()
    expect(story).to_contain_text("Diverged")
    story.get_by_role("button", name="Use the rate").click()
    expect(story).to_contain_text("Converged")


def test_points_are_edited_on_the_plot_and_in_the_table(visit):
    page = visit("/regression")
    player = drawn(page)
    page.mouse.click(*pixel_of(player, 8, 9))
    expect(page).to_have_url(re.compile("points=6:7,10:13,14:17.5,18:18&"))
    page.get_by_text("The points, as a table").click()
    grid = page.locator(".dvn-scroller")
    grid.click(position={"x": 300, "y": 52})
    expect(page.locator('[role="gridcell"][aria-selected="true"]')).to_have_text("7")
    page.keyboard.press("Enter")
    editor = page.locator(".gdg-input")
    editor.fill("2")
    editor.press("Enter")
    expect(page).to_have_url(re.compile("points=6(:|%3A)2(,|%2C)10"))
    player.get_by_text("This run in figures").click()
    # The least squares line through (6, 2), (10, 13), (14, 17.5) and (18, 18).
    expect(player.get_by_role("row", name="This run")).to_contain_text("−3.125, 1.3125")


def test_the_two_gradients_are_equal_and_timed_on_request(visit):
    page = visit("/regression?start=0,0")
    drawn(page)
    page.get_by_text("The gradient two ways").click()
    # −2 × the mean price, and −2 × the mean of diameter × price.
    expect(page.get_by_text("(−25.8, −325.2)")).to_have_count(2)
    page.get_by_role("button", name="Time them").click()
    expect(page.get_by_text("the loop takes")).to_have_count(2)


def test_play_hands_a_line_fitted_by_hand_to_descent(visit):
    player = drawn(visit("/regression?v=1&data=pizza&hand=1"))
    player.get_by_role("button", name="Play (space)").click()
    expect(player).to_contain_text("price = 13.68")
    expect(player.get_by_test_id("story")).to_contain_text("Converged")


def test_a_tap_just_beside_a_point_removes_it(visit):
    page = visit("/regression?at=0", **PHONE)
    x, y = pixel_of(drawn(page), 10, 13)
    page.touchscreen.tap(x, y + 6)
    expect(page).to_have_url(re.compile("points=6:7,8:9,14:17.5,18:18&"))
