from playwright.sync_api import expect

from .harness import drawn


def badge(player, side):
    return player.locator(f'[data-panel="{side}"] figcaption .dl-badge')


def test_the_rate_of_the_bowl_blows_up_on_the_needle_until_that_is_scaled(visit):
    page = visit("/scaling")
    player = drawn(page)
    expect(player).not_to_have_attribute("data-step", "0")
    expect(badge(player, "right")).to_have_attribute("data-verdict", "converged")
    player.locator("[data-fold=more] summary").click()
    player.get_by_role("combobox", name="Feature on the y axis").select_option("TAX")
    expect(page.get_by_test_id("story")).to_contain_text("“TAX”")
    player.get_by_role("button", name="Just safe").click()
    expect(badge(player, "left")).to_have_attribute("data-verdict", "step_limit")
    player.get_by_role("button", name="As the blue run").click()
    expect(badge(player, "left")).to_have_attribute("data-verdict", "diverged")
    expect(page.get_by_test_id("story")).to_contain_text("“TAX” runs to 711")
    player.get_by_role("button", name="Standardise the features").click()
    expect(badge(player, "left")).to_have_attribute("data-verdict", "converged")


def test_the_boston_experiment_is_played_and_credited(visit):
    page = visit("/scaling")
    player = drawn(page)
    player.get_by_test_id("results").locator("summary").click()
    expect(player.get_by_role("row", name="Exact")).to_contain_text("0.7246154")
    player.get_by_role("row", name="(SGD), raw").get_by_role("button").click()
    expect(player).to_have_attribute("data-lr", "0.002,0.002")
    expect(badge(player, "left")).to_have_attribute("data-verdict", "diverged")
    expect(page.get_by_test_id("story")).to_contain_text("Standardised, test R² 0.72")
    expect(page.get_by_text("Harrison and Rubinfeld")).to_contain_text("racist assumption")
