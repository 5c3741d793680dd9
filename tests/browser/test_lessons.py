"""A teacher's words, table and lesson: from the Share box to a student's browser and disk."""

import numpy as np
import pytest
from playwright.sync_api import expect

from .harness import LAPTOP, drawn, settled
from .test_links import clipboard, share
from .test_your_data import INTERCEPT, SLOPE, coefficients, houses, upload, with_houses

HOSTILE = '<img src=x onerror="alert(1)"> & $scenes </script> 学习率'


def words(box, title, question="", answer="", goal=None):
    if not box.get_by_label("Title").is_visible():
        box.get_by_text("Your own words").click()
    for label, text in {"Title": title, "Question": question, "Answer": answer}.items():
        box.get_by_role("textbox", name=label).fill(text)
    if goal:
        box.get_by_label("Goal", exact=True).select_option(goal[0])
        box.get_by_label("The goal's number").fill(goal[1])


def add(box, count):
    if not box.get_by_role("button", name="Add this scene").is_visible():
        box.get_by_text("A lesson of several scenes").click()
    box.get_by_role("button", name="Add this scene").click()
    expect(box.get_by_role("listitem")).to_have_count(count)


def at_scene(page, title, number):
    card = page.get_by_test_id("lesson")
    expect(card.get_by_role("heading")).to_have_text(title)
    expect(card).to_contain_text(f"{number} of 3")
    player = drawn(page)
    settled(player)
    return player


def take_the_lesson(page):
    """The same from a server and from disk."""
    player, goal = at_scene(page, HOSTILE, 1), page.get_by_test_id("goal")
    expect(goal).to_contain_text("Not yet")
    expect(goal).to_contain_text("It takes 423 steps")
    slider = player.get_by_test_id("lr")
    track = slider.bounding_box()
    page.mouse.click(track["x"] + 0.42 * track["width"], track["y"] + track["height"] / 2)
    expect(goal).to_contain_text("Goal met")
    assert 0.1 < float(player.get_attribute("data-lr")) < 0.9  # each step: miss × (1 − 2η)

    expect(page.get_by_test_id("answer")).to_be_hidden()
    page.keyboard.press("PageDown")
    expect(page.get_by_test_id("answer")).to_have_text("Try 0.5.")
    page.keyboard.press("PageDown")
    player = at_scene(page, "A race", 2)
    player.press("End")
    last = int(player.get_attribute("data-step"))
    player.press("ArrowLeft")  # within the player an arrow is the player's
    expect(player).to_have_attribute("data-step", str(last - 1))
    page.get_by_role("heading", name="A race").click()
    page.keyboard.press("ArrowRight")
    for arrive in (lambda: None, page.reload):
        arrive()
        player = at_scene(page, "Houses", 3)
        expect(player).to_contain_text("Converged")
        assert coefficients(player) == pytest.approx([INTERCEPT, SLOPE], rel=1e-6)
    page.go_back()
    at_scene(page, "A race", 2)
    page.keyboard.press("PageUp")
    at_scene(page, HOSTILE, 1)


def test_a_lesson_with_a_table_opens_in_a_fresh_browser_and_from_disk(visit, server, tmp_path):
    page = visit("/your_data", reduced_motion="reduce")
    player = drawn(page)
    upload(page, houses().encode())
    expect(player).to_contain_text("private.csv: all 8 rows")
    box = share(player)
    words(box, "Houses")
    box.get_by_label("Put the table into the link").check()
    add(box, 1)

    page.goto(server.url + "/?v=1&only=own&lr=0.01")  # the draft outlasts a reload
    box = share(drawn(page))
    words(box, HOSTILE, "Which rate is quick?", "Try 0.5.", ("converge", "50"))
    add(box, 2)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="race").first.click()
    expect(page.get_by_test_id("lr")).to_have_count(4)
    box = share(drawn(page))
    words(box, "A race")
    add(box, 3)
    add(box, 4)
    box.get_by_role("button", name="Remove “A race”").first.click()
    for _ in range(2):
        box.get_by_role("button", name="Move “Houses” down").click()
    expect(box.get_by_role("listitem")).to_have_text([HOSTILE, "A race", "Houses"])
    expect(box).to_contain_text("Whoever has the lesson's link or its offline page has your data")
    expect(box.get_by_label("The link to the lesson")).not_to_have_value("")
    box.get_by_role("button", name="Copy lesson").click()
    link = clipboard(page)
    with page.expect_download(timeout=180_000) as download:
        box.get_by_role("button", name="Save as one offline page").click()
    download.value.save_as(tmp_path / "lesson.html")
    page.close()

    student = visit(link.removeprefix(server.url), reduced_motion="reduce")
    asked = []
    student.on("request", lambda request: asked.append(request.url + str(request.headers)))
    take_the_lesson(student)
    assert asked and not any("lesson=" in request for request in asked)
    student.close()

    offline = student.context.browser.new_context(**LAPTOP, offline=True, reduced_motion="reduce")
    with offline:
        from_disk = offline.new_page()
        from_disk.goto((tmp_path / "lesson.html").as_uri())
        take_the_lesson(from_disk)


def test_a_link_without_its_table_names_its_columns_and_waits_for_them(visit, server):
    page, player = with_houses(visit)
    player.get_by_role("button", name="Try it unscaled").click()
    expect(player).to_contain_text("because “floor” runs to 4,478")
    box = share(player)
    expect(box.get_by_label("Put the table into the link")).not_to_be_checked()
    link = clipboard(page)
    assert link.endswith("#predict=price&from=floor") and "floor" not in page.url
    box.get_by_label("Put the table into the link").check()
    expect(box).to_contain_text("Whoever has this link has your data")
    with_table = clipboard(page)
    page.close()

    student = visit(link.removeprefix(server.url), reduced_motion="reduce")
    story = student.get_by_test_id("story")
    expect(story).to_contain_text("waits for a file with the columns “price”, “floor”")
    upload(student, houses("garden").encode())
    expect(story).to_contain_text("lacks “floor”")
    swapped = "\n".join(";".join(line.split(",")[::-1]) for line in houses("Floor").splitlines())
    upload(student, swapped.encode())
    expect(story).to_contain_text("because “Floor” runs to 4,478")

    student.goto(with_table)
    expect(story).to_contain_text("because “floor” runs to 4,478")
    story.get_by_role("button", name="Standardise the features").click()
    expect(story).to_contain_text("Converged")
    student.reload()
    expect(story).to_contain_text("Converged")
    assert np.allclose(coefficients(drawn(student)), [INTERCEPT, SLOPE], rtol=1e-6)
    student.get_by_role("link", name="Check my loop").first.click()
    expect(student.get_by_label("Data").first).to_have_value("own")
    student.get_by_role("button", name="Remove my file").click()
    student.wait_for_function("!location.hash")
