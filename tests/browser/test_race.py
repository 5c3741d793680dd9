"""The race in Chromium."""

from playwright.sync_api import expect

from .harness import drawn, settled, to_end


def test_a_double_click_on_remove_removes_one_racer(visit):
    page = visit("/race")
    player = drawn(page)
    player.locator("summary", has_text="knobs").click()
    player.get_by_role("button", name="Remove").first.scroll_into_view_if_needed()
    player.get_by_role("button", name="Remove").first.hover()
    for count in (1, 2):  # the server answers between the two, as a near one does
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settled(player)
    expect(player.get_by_test_id("lr")).to_have_count(3)


def test_a_fair_race_survives_a_reload_and_judges_a_typed_rate(visit):
    page = visit("/race?surface=plateau")
    player = drawn(page)
    player.get_by_role("button", name="Make it a fair race").click()
    expect(player.get_by_test_id("story")).to_contain_text("AdaGrad won")
    rates = player.get_attribute("data-lr")
    page.wait_for_url(lambda url: "fair=1" in url)
    page.reload()
    expect(drawn(page)).to_have_attribute("data-lr", rates)
    box = player.get_by_role("textbox", name="Gradient descent").first
    box.fill("100")
    box.press("Enter")
    expect(player.get_by_test_id("results")).to_contain_text("Not ranked")


def test_a_hidden_fair_race_names_no_winner_until_it_has_played(visit):
    player = drawn(visit("/race?surface=plateau&fair=1&hide=1"))
    assert not {"won", "target", "Converged"} & set(player.page.inner_text("body").split())
    to_end(player)
    expect(player.get_by_test_id("story")).to_contain_text("won")


def test_a_constant_is_offered_and_its_slider_moves_the_minimum(visit):
    player = drawn(visit("/race?surface=own&f=(x-c)^2&runs=gd:0.2", reduced_motion="reduce"))
    player.get_by_role("button", name="Is c a constant?").click()
    player.get_by_role("slider", name="c", exact=True).press("End")
    expect(player.get_by_test_id("story")).to_contain_text("the point is 2 ")


def test_the_best_momentum_is_one_click_away_and_the_steps_are_tabulated(visit):
    page = visit("/race?surface=own&f=x^2%2B9y^2&start=3,1&runs=gd:0.05,momentum:0.01")
    player = drawn(page)
    player.get_by_role("combobox", name="Look closer").select_option("directions:2")
    player.get_by_role("button", name="Use η = 0.125, γ = 0.25").click()
    expect(player).to_have_attribute("data-lr", "0.05,0.125")
    expect(player.get_by_role("textbox", name="Momentum γ")).to_have_value("0.25")
    page.get_by_text("Every step, as a table").click()
    first_step = page.locator(".dl-table tbody tr").nth(1).locator("td")
    expect(first_step).to_have_text(["1", "2.7", "0.1", "5.4", "1.8", "7.38"])
