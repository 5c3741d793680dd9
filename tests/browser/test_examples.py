"""The textbooks' examples, the menu that leads to them, and a book's names."""

import re

import pytest
from playwright.sync_api import expect

from .harness import ADDRESSES, PHONE, drawn, settled


def test_an_example_is_one_click_and_opens_its_own_page(visit):
    page = visit("/race")  # a page that has been visited must still take the example's link
    drawn(page)
    page.get_by_role("link", name="Textbooks", exact=True).click()
    player = page.locator("[data-layout=examples]")
    expect(player).not_to_have_attribute("data-step", "0")
    player.get_by_role("button", name="AdaGrad").click()
    ours = player.get_by_role("row", name="Computed here")
    expect(ours).to_have_text(re.compile("−2.382563−0.158591The same"))
    expect(ours).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="to change it").click()
    race = page.locator("[data-layout=race]")
    expect(race).to_have_attribute("data-lr", "0.4")
    expect(page.get_by_text("Dive into Deep Learning: AdaGrad")).to_be_visible()
    expect(race.locator(".xtitle").first).to_have_text("x₁")


def test_an_example_asks_for_its_file_and_takes_it_to_its_own_page(visit):
    page = visit("/examples?example=ex1")
    player = drawn(page)
    expect(player).to_contain_text("Upload your copy of ex1data1.txt")
    rows = "".join(f"{5 + i / 20},{2}\n" if i else "5,4\n" for i in range(97))
    upload = {"name": "ex1data1.txt", "mimeType": "text/plain", "buffer": rows.encode()}
    page.locator("input[type=file]").set_input_files(upload)
    # Half the mean of y²: (16 + 96 × 4) / 194.
    expect(player.get_by_role("row", name="Computed here")).to_contain_text("2.06Different")
    page.get_by_role("link", name="to change it").click()
    page.get_by_role("button", name=re.compile("Use.*ex1data1")).click()
    expect(page.locator("[data-layout=data]")).to_have_attribute("data-lr", "0.01")


def test_names_are_typed_in_the_fold_and_kept_in_the_link(visit):
    page = visit("/regression?at=2")
    player = drawn(page)
    player.get_by_text("More settings").click()
    names = player.get_by_role("group", name="Your book’s names")
    for label, text in (("Learning rate", "alpha"), ("Parameters", "b, w"), ("Height", "<J>")):
        names.get_by_role("textbox", name=label).fill(text)
        page.keyboard.press("Enter")
        settled(player)
    expect(names).to_contain_text("will not do as a name")
    expect(player.locator(".dl-ranged").first).to_contain_text("Learning rate α")
    expect(player.locator("[data-panel=map] .ytitle")).to_have_text("w")
    expect(page).to_have_url(re.compile("rate_name=%CE%B1&names=b(,|%2C)w"))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_menu_is_one_line_on_the_narrowest_screen_that_shows_it(visit, lang):
    page = visit(f"/check?lang={lang}", viewport={"width": 1150, "height": 700})
    entries = page.locator(".st-key-menu a")
    expect(entries).to_have_count(len(ADDRESSES))
    switch = page.locator(".st-key-top button").locator("visible=true")
    boxes = [each.bounding_box() for each in [*entries.all(), switch]]
    assert len({round(box["y"]) for box in boxes[:-1]}) == 1
    edges = [edge for box in boxes for edge in (box["x"] + 1, box["x"] + box["width"] - 1)]
    assert edges == sorted(edges)
    assert edges[-1] < 1150


def test_on_a_phone_the_pages_name_opens_the_menu(visit):
    page = visit("/regression?at=0", **PHONE)
    entries = page.locator(".st-key-menu a").locator("visible=true")
    drawn(page)
    expect(entries).to_have_count(0)
    page.locator(".dl-pages summary").tap()
    expect(entries).to_have_count(len(ADDRESSES))
    expect(entries.last).to_be_in_viewport(ratio=1)
    entries.last.tap()
    expect(page.locator(".dl-pages summary")).to_have_text("Check my loop")
    expect(entries).to_have_count(0)
