"""Links, the Share box and a teacher's options."""

import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from .harness import ADDRESSES, PHONE, drawn, serve, settled

OWN = "/?only=own"


def share(player):
    player.get_by_role("button", name="Share").click()
    box = player.get_by_test_id("share")
    expect(box.get_by_role("status")).to_have_text("Link copied.")
    return box


def clipboard(page):
    """What a paste gives, which needs no permission."""
    expect(page.locator(".dl-box[aria-busy=true]")).to_have_count(0)
    page.evaluate("document.body.appendChild(document.createElement('textarea')).focus()")
    page.keyboard.press("Control+V")
    return page.evaluate(
        "(({ value } = document.activeElement), document.activeElement.remove(), value)"
    )


def query(link):
    return dict(parse_qsl(urlsplit(link).query))


def address(link):
    return "{0.path}?{0.query}".format(urlsplit(link))


def numbers(player):
    """Every point of every path."""
    return player.evaluate(
        """root => root.player.scene.panels.flatMap(panel => panel.layers)
            .map(layer => [...(layer.y ?? layer.weights ?? [])])"""
    )


def set_rate(player, text):
    player.locator(".dl-ranged .dl-number").first.fill(text)


@pytest.mark.parametrize("page", ["/race?noise=0.3&seed=7&start=-3,1", "/batches?seed=5"])
def test_a_link_gives_the_same_numbers_in_a_fresh_browser(visit, page):
    player = drawn(visit(page))
    before = numbers(player)
    set_rate(player, "0.0123")  # not yet sent: the click on Share sends it
    box = share(player)
    settled(player)
    expect(box.get_by_label("The link to this scene")).to_have_value(re.compile("0.0123"))
    fresh = drawn(visit(address(clipboard(player.page))))
    assert numbers(fresh) == numbers(player) != before


def test_copying_without_the_clipboard_api_under_a_base_path(visit):
    with serve(base="class/lab") as server:
        page = visit("/race?seed=3", at=server)
        player = drawn(page)
        page.evaluate("delete Navigator.prototype.clipboard")  # as over plain http
        share(player)
        link = clipboard(page)
        assert link.startswith(f"{server.url}/race?v=1&")
        assert query(link)["seed"] == "3"
        page.goto("about:blank")


def test_bad_values_fall_back_with_a_notice(visit):
    page = visit(OWN + "&lr=-1&steps=<b>x</b>&at=nan&show=all,of&big=2&start=1")
    player = drawn(page)
    notices = page.get_by_test_id("stAlert")
    expect(notices).to_have_count(5)
    expect(notices.filter(has_text="“steps”")).to_contain_text("<b>x</b>")
    expect(player).to_have_attribute("data-lr", "0.1")
    link = query(page.url)
    assert (link["start"], link["steps"]) == ("1", "10000")
    assert not link.keys() & {"at", "show", "big"}


def test_a_link_opens_paused_at_the_step_on_show(visit):
    player = drawn(visit(), 1)
    player.press("Home")
    player.locator(".dl-scrubber").fill("3")
    box = share(player)
    box.get_by_label("Open paused").check()
    box.get_by_label("Only this picture").check()
    page = visit(address(clipboard(player.page)))
    fresh = drawn(page)
    expect(fresh.get_by_role("status").last).to_contain_text("Step 3.")  # said once at rest
    expect(fresh).to_have_attribute("data-playing", "false")
    expect(page.get_by_test_id("player")).to_have_count(1)


def shown_link(box):
    """The link in the box, which must be the one on the clipboard."""
    link = box.get_by_label("The link to this scene").input_value()
    assert clipboard(box.page) == link
    return link


def test_the_box_remembers_its_options(visit):
    player = drawn(visit(OWN))
    box = share(player)
    box.get_by_label("Hide the outcome").check()
    box.get_by_label("The starting point").uncheck()
    box.get_by_role("textbox", name="Step", exact=True).fill("7")
    player.page.keyboard.press("Enter")
    link = shown_link(box)
    assert query(link).items() >= {"hide": "1", "at": "7", "show": "page,rates,scene,more"}.items()
    box.get_by_label("Hide the outcome").press("Escape")
    expect(player).not_to_have_attribute("data-step", "0")  # playing on changes nothing
    assert shown_link(share(player)) == link


def test_the_step_is_the_one_asked_for(visit):
    box = share(drawn(visit("/regression?at=0")))
    step = box.get_by_role("textbox", name="Step", exact=True)
    for typed, at in [("1,000", "1000"), ("１ ２００", "1200"), ("0,5", None), ("500", "500")]:
        step.fill(typed)
        step.press("Enter")
        assert query(shown_link(box)).get("at") == at
        expect(box.get_by_text("Type a number")).to_have_count(0 if at else 1)
    expect(drawn(visit(address(shown_link(box))))).to_have_attribute("data-step", "500")


def test_the_step_follows_a_new_pause(visit):
    player = drawn(visit(OWN + "&at=12"))
    for step in ("12", "20"):
        player.locator(".dl-scrubber").fill(step)
        box = share(player)
        assert query(shown_link(box))["at"] == step
        box.get_by_label("Open paused").press("Escape")


def test_under_community_clouds_frame_the_link_is_the_outer_address(visit):
    with serve(base="~/+") as server:
        origin = server.url.removesuffix("/~/+")
        page = visit("/_stcore/health", at=server)
        outer = '<iframe src="/~/+/race?seed=3" width="1300" height="700"></iframe>'
        page.route(f"{origin}/race", lambda to: to.fulfill(body=outer, content_type="text/html"))
        page.goto(f"{origin}/race")
        box = share(drawn(page.frame_locator("iframe")))
        link = box.get_by_label("The link to this scene").input_value()
        assert link.startswith(f"{origin}/race?v=1&")
        assert query(link)["seed"] == "3"
        page.goto("about:blank")


def test_a_link_chooses_its_controls_down_to_the_player_alone(visit):
    player = drawn(visit("/race"))
    box = share(player)
    box.get_by_label("the player alone").check()
    box.get_by_role("button", name="Copy iframe").click()
    expect(box.get_by_role("status")).to_contain_text("iframe is copied")
    snippet = clipboard(player.page)
    box.get_by_label("Learning rates").check()
    box.get_by_label("Hide the outcome").check()
    link = clipboard(player.page)
    assert (query(link)["show"], query(link)["hide"]) == ("rates", "1")

    page = visit(address(link))
    expect(drawn(page).get_by_test_id("lr")).to_have_count(4)
    assert page.locator("h1, .dl-handle, .dl-fold, .dl-buttons img").count() == 0

    page.goto(page.url.partition("/race")[0] + "/_stcore/health")  # a host page
    page.evaluate("html => (document.body.innerHTML = html)", snippet)
    frame = page.frame_locator("iframe")
    alone = drawn(frame)
    expect(alone.locator(".dl-legend")).to_contain_text("Momentum, η = 0.15")
    expect(alone.locator(".dl-play")).to_be_in_viewport(ratio=1)
    expect(
        frame.locator("h1, .dl-control, .dl-tools > button").locator("visible=true")
    ).to_have_count(0)


def test_projector_mode_switches_the_whole_page_and_follows_a_clicker(visit):
    page = visit("/?at=0", reduced_motion="reduce")
    player = drawn(page)
    box = share(player)
    box.get_by_label("Projector mode").check()
    for n in (0, 1):
        expect(drawn(page, n)).to_have_css("font-size", "20px")
    expect(box.get_by_label("The link to this scene")).to_have_value(re.compile("big=1"))
    assert player.evaluate("root => root.player.theme.scale") > 1.3
    page.keyboard.press("Escape")
    expect(player.get_by_role("button", name="Share")).to_be_focused()
    page.get_by_role("heading").first.click()
    for key, step in [("PageDown", "1"), ("PageDown", "2"), ("PageUp", "1")]:
        page.keyboard.press(key)
        expect(player).to_have_attribute("data-step", step)


def test_back_leaves_the_page_in_one_press(visit):
    page = visit(OWN)
    drawn(page)
    page.get_by_role("link", name="Optimizer race", exact=True).click()
    expect(page.get_by_test_id("lr")).to_have_count(4)
    player = drawn(page)
    for rate in ("0.2", "0.3"):
        set_rate(player, rate)
        page.keyboard.press("Enter")
        expect(player).to_have_attribute("data-lr", re.compile(f"^{rate},"))
    page.go_back()
    expect(page.get_by_role("heading").first).to_contain_text("0.8 work")


def test_switching_language_keeps_the_state(visit):
    page = visit("/race?noise=0.1&seed=9")
    player = drawn(page)
    set_rate(player, "0.2")
    page.keyboard.press("Enter")
    settled(player)
    link, before = query(page.url), numbers(player)
    page.get_by_role("button", name="中文").click()
    expect(player.get_by_role("button", name="分享")).to_be_visible()
    assert query(page.url) == link | {"lang": "zh"}
    assert numbers(player) == before


def test_on_a_phone_the_box_fits_and_opens_by_keyboard(visit):
    player = drawn(visit("/race", **PHONE))
    player.get_by_role("button", name="Share").press("Enter")
    expect(player.get_by_test_id("share")).to_be_in_viewport(ratio=1)
    player.page.keyboard.press("Tab")
    expect(player.get_by_label("The link to this scene")).to_be_focused()


@pytest.mark.parametrize("page", ADDRESSES)
def test_the_buttons_do_not_push_the_picture_down(visit, page):
    player = drawn(visit(page))
    stage = player.locator(".dl-at-stage")
    top = stage.bounding_box()["y"]
    player.locator(".dl-tools").evaluate("node => (node.hidden = true)")
    assert stage.bounding_box()["y"] == top
