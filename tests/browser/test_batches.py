from playwright.sync_api import expect

from .harness import drawn, to_end


def test_the_clock_changes_the_winner(visit):
    page = visit("/batches")
    player, story = drawn(page), page.get_by_test_id("story")
    expect(player).not_to_have_attribute("data-step", "0")
    expect(story).to_contain_text("Full batch, after")
    player.locator("[data-fold=more] summary").click()
    player.get_by_test_id("results").locator("summary").click()
    player.get_by_role("button", name="By epochs").click()
    expect(story).to_contain_text("Stochastic, after")
    to_end(player)
    expect(player.locator(".dl-counter")).to_have_text("Epoch50")
    player.get_by_role("button", name="32", exact=True).click()
    expect(player.get_by_role("row", name="Mini-batch")).to_contain_text("3 × 32 + 4")


def test_a_plateau_schedule_removes_the_noise_floor(visit):
    page = visit("/batches")
    player, story = drawn(page), page.get_by_test_id("story")
    player.get_by_role("button", name="Noise floor").click()
    expect(player).to_have_attribute("data-lr", "0.3,0.1,0.05")
    story.get_by_role("button", name="Lower the rate on a plateau").click()
    expect(story.locator('.dl-badge[data-verdict="converged"]')).to_be_visible()


def test_a_guess_sets_up_the_rare_words_and_is_answered(visit):
    page = visit("/batches")
    player, story = drawn(page), page.get_by_test_id("story")
    player.get_by_text("Predict, then watch").click()
    player.get_by_role("button", name="AdaGrad", exact=True).click()
    expect(player).to_have_attribute("data-lr", "0.03,0.5")
    to_end(player)
    expect(player.locator(".dl-intro")).to_contain_text("You were right")
    expect(story).to_be_visible()
