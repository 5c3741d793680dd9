"""Each export, asked for in the browser and then opened."""

import contextlib
import io
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from ui.shell.page import PAGES

from .harness import LAPTOP, PHONE, drawn, to_end

RUN_COLOUR = (0xC9, 0x4F, 0x00)  # of the first run, on white


def export(player, name):
    player.get_by_role("button", name="Export", exact=True).click()
    with player.page.expect_download(timeout=180_000) as download:
        player.get_by_test_id("export").get_by_role("button", name=name).click()
    expect(player.get_by_test_id("export")).to_contain_text(download.value.suggested_filename)
    player.page.keyboard.press("Escape")
    return download.value.path().read_bytes()


def inked(image, colour=RUN_COLOUR):
    """Which pixels of the main picture, under the legend, have about this colour."""
    pixels = np.array(image.convert("RGB"), int)[image.height // 4 :, : image.width * 2 // 3]
    return abs(pixels - colour).max(axis=2) < 30


@pytest.mark.parametrize(
    ("address", "options"),
    [("/?only=own&lr=0.9", PHONE), ("/race", LAPTOP), ("/race?solid=1", LAPTOP)],
    ids=["curve", "map", "3-D"],
)
def test_a_slide_shows_the_landscape_and_the_path(visit, address, options):
    player = drawn(visit(address, **options))
    to_end(player)
    still = Image.open(io.BytesIO(export(player, "PNG")))
    gif = Image.open(io.BytesIO(export(player, "GIF")))
    assert (still.size, gif.size) == ((1920, 1080), (960, 540))
    assert 50 < gif.n_frames <= 130
    at_first = inked(gif).sum()
    assert inked(gif, (160, 185, 215)).sum() > 300  # Plotly's layer, in the landscape's blues
    gif.seek(gif.n_frames - 1)
    assert inked(gif).sum() > at_first + 300
    last, halved = (np.array(im.convert("RGB"), int) for im in (gif, still.reduce(2)))
    assert abs(last - halved).mean() < 4
    assert player.locator(".dl-slide").count() == 0


def test_the_drawing_is_the_picture_in_lines_and_text(visit, browser, tmp_path):
    player = drawn(visit("/race?surface=bowl&runs=gd:0.1,momentum:0.05:gamma:0.7&rate_name=alpha"))
    to_end(player)
    (tmp_path / "slide.svg").write_bytes(export(player, "SVG"))
    drawing = ElementTree.parse(tmp_path / "slide.svg")
    texts = [node.text for node in drawing.iterfind(".//{*}text")]
    assert {"Optimizer race", "● Momentum: α = 0.05, γ = 0.7", "minimum"} <= set(texts)
    assert any(text.startswith("J(x, y) = ") for text in filter(None, texts))
    assert drawing.find(".//{*}image") is None
    with browser.new_page(viewport={"width": 960, "height": 540}, device_scale_factor=2) as page:
        page.goto((tmp_path / "slide.svg").as_uri())
        images = [Image.open(io.BytesIO(png)) for png in (page.screenshot(), export(player, "PNG"))]
    vector, raster = (np.array(image.convert("RGB").reduce(8), int) for image in images)
    assert abs(vector - raster).mean() < 1.5
    assert inked(images[0]).sum() == pytest.approx(inked(images[1]).sum(), rel=0.1)


def test_the_steps_and_the_script_agree_with_the_closed_form(visit, tmp_path):
    player = drawn(visit("/?only=own&lr=0.8&stop=none&steps=5"))
    theta = 2.5 - 2.5 * (1 - 2 * 0.8) ** np.arange(6)
    np.testing.assert_allclose(pd.read_csv(io.BytesIO(export(player, "CSV")))["θ"], theta)
    (tmp_path / "descent.py").write_bytes(export(player, "NumPy"))
    printed = subprocess.check_output([sys.executable, "-I", tmp_path / "descent.py"], text=True)
    assert f"theta = [{theta[-1]:.4f}]" in printed


@contextlib.contextmanager
def opened_offline(browser, folder, content):
    """The file's player, opened from disk with the network off."""
    (folder / "scene.html").write_bytes(content)
    faults = []
    with browser.new_context(offline=True, **LAPTOP) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda r: r.url.startswith("http") and faults.append(r.url))
        page.goto((folder / "scene.html").as_uri())
        yield drawn(page)
    assert not faults


def played_offline(browser, folder, content):
    """Play the file to its end, and return its last step and its text."""
    with opened_offline(browser, folder, content) as player:
        page = player.page
        expect(player).not_to_have_attribute("data-step", "0")
        for _ in range(2):  # wherever the focus is, Space pauses and plays
            playing = player.get_attribute("data-playing")
            page.keyboard.press("Space")
            expect(player).not_to_have_attribute("data-playing", playing)
        assert page.evaluate("scrollY") == 0
        to_end(player)
        # The sliders of rates have their stops in the file. The last are Plotly's own.
        working = ".dl-transport *, .dl-term, .dl-ranged:has([data-testid=lr]) *, .modebar-btn"
        dead = player.locator(f":is(button, input, select, .dl-pickable):not({working})")
        assert dead.locator("visible=true").count() == 0
        assert page.locator("img[src=x]").count() == 0
        return player.get_attribute("data-step"), player.inner_text()


@pytest.mark.parametrize("name", PAGES)
def test_every_page_plays_offline_and_gives_its_steps(visit, browser, tmp_path, name):
    player = drawn(visit("/" if name == "learning_rate" else f"/{name}"))
    to_end(player)
    step, _ = played_offline(browser, tmp_path, export(player, "HTML"))
    assert step == player.get_attribute("data-step")
    if name != "check":  # its runs are the visitor's own, so it offers no table of them
        assert pd.read_csv(io.BytesIO(export(player, "CSV")))["step"].max() == int(step)


def test_a_columns_name_stays_text_offline(visit, browser, tmp_path):
    name = "</script><img src=x>"
    table = f"{name},y\n" + "".join(f"{i * 1.5},{3 * i + i % 3}\n" for i in range(12))
    page = visit("/your_data")
    player = drawn(page)
    upload = {"name": "t.csv", "mimeType": "text/csv", "buffer": table.encode()}
    page.locator("input[type=file]").set_input_files(upload)
    expect(player.get_by_test_id("results")).to_contain_text(name)
    assert "script" not in page.url
    drawing = ElementTree.fromstring(export(drawn(page), "SVG"))
    assert name in [node.text for node in drawing.iterfind(".//{*}text")]
    assert name in played_offline(browser, tmp_path, export(drawn(page), "HTML"))[1]


def test_a_file_that_is_answered_twice_is_not_taken_for_the_next(visit):
    endings = drawn(visit("/?only=own")).evaluate(
        """async ({ player }) => {
            const first = await player.files.ask({ kind: "script" });
            const again = { ...player.packed }, second = player.files.request({ kind: "csv" });
            player.update(again);
            return [first.ending, (await second).ending];
        }"""
    )
    assert endings == ["py", "csv"]


def test_an_ordinary_change_carries_nothing_for_the_exports(visit):
    player = drawn(visit("/?only=own"))
    export(player, "CSV")
    player.get_by_role("button", name="0.5", exact=True).click()
    expect(player).to_have_attribute("data-lr", "0.5")
    assert not {"file", "words"} & set(player.evaluate("root => Object.keys(root.player.scene)"))
    assert b",0.5," in export(player, "CSV")
