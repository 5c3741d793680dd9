import csv
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect

from .harness import LAPTOP, ROOT, drawn, running, serve, settled, to_end

AREA = [850, 1200, 1500, 1850, 2100, 2600, 3200, 4478]
PRICE = [199_000, 245_000, 310_000, 340_000, 405_000, 470_000, 590_000, 760_000]
SLOPE, INTERCEPT = np.polyfit(AREA, PRICE, 1)


def houses(feature="floor", separator=","):
    rows = [(feature, "price"), *zip(AREA, PRICE, strict=True)]
    return "\n".join(f"{a}{separator}{b}" for a, b in rows)


def upload(page, data, name="private.csv"):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.locator("input[type=file]").set_input_files(file)


def with_houses(visit, feature="floor"):
    page = visit("/your_data")
    player = drawn(page)
    upload(page, houses(feature).encode())
    expect(player).to_contain_text("private.csv: all 8 rows")
    return page, player


def coefficients(player):
    cells = player.get_by_test_id("results").locator("td:nth-child(2)").all_inner_texts()
    return [float(cell.replace(",", "").replace("−", "-")) for cell in cells[:2]]


def test_an_upload_ends_in_the_right_coefficients_and_a_remedy_brings_them_back(visit):
    page, player = with_houses(visit)
    assert coefficients(player) == pytest.approx([INTERCEPT, SLOPE], rel=1e-6)
    assert "file=2" in page.url and "floor" not in page.url

    story = player.get_by_test_id("story")
    story.get_by_role("button", name="Try it unscaled").click()
    expect(story).to_contain_text("because “floor” runs to 4,478")
    story.get_by_role("button", name="Standardise the features").click()
    expect(story).to_contain_text("Converged")
    assert coefficients(player) == pytest.approx([INTERCEPT, SLOPE], rel=1e-6)


def test_an_unreadable_file_is_named_and_the_last_one_stays(visit):
    page, player = with_houses(visit)
    upload(page, b"\x89PNG\r\n\x1a\n" + bytes(50), "[a](b) $x$.png")
    expect(page.get_by_test_id("stAlert")).to_contain_text("[a](b) $x$.png is a picture")
    assert coefficients(player) == pytest.approx([INTERCEPT, SLOPE], rel=1e-6)


def test_a_table_pasted_from_the_clipboard_can_be_read_another_way(visit):
    page = visit("/your_data", permissions=["clipboard-read", "clipboard-write"])
    player = drawn(page)
    copied = houses("<b>floor</b>", "\t").replace("\n", "\r\n") + "\r\n"  # as Excel copies cells
    page.evaluate("text => navigator.clipboard.writeText(text)", copied)
    page.get_by_role("button", name="Paste").click()
    page.keyboard.press("ControlOrMeta+V")
    page.get_by_role("button", name="Use this table").click()
    expect(player).to_contain_text("When <b>floor</b> rises by 1")
    assert coefficients(player) == pytest.approx([INTERCEPT, SLOPE], rel=1e-6)
    expect(page.locator("textarea")).to_have_value("")

    page.get_by_text("How the table was read").click()
    header = page.get_by_label("Line of the column names")
    header.fill("2")
    header.press("Enter")
    expect(player).to_contain_text("7 rows")
    page.get_by_role("button", name="中文").click()
    expect(player).to_contain_text("粘贴的表格：")


def long_table(note):
    """Over two pieces long, with `note` in one cell that no sample of the file would hold."""
    x = np.random.default_rng(0).random(60_000)
    rows = [f"{a},{note if n == 20_000 else 'ab'[n % 2]},{3 + 2 * a}" for n, a in enumerate(x)]
    return "\n".join(["dose,note,gain", *rows]).encode()


def test_tables_that_differ_in_one_cell_come_back_to_their_owners_and_get_no_address(visit):
    for note, other in [("Zelda", "Yusuf"), ("Yusuf", "Zelda")]:
        page, asked = visit("/your_data"), []
        player = drawn(page)
        page.on("request", lambda request, asked=asked: asked.append(request))
        upload(page, long_table(note))
        expect(player).to_contain_text("60,000 rows")
        player.get_by_label("from", exact=True).select_option("all")
        expect(player.get_by_test_id("results")).to_contain_text("note = ")
        to_end(player)
        page.get_by_text("Download the results").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Predictions").click()
        text = download.value.path().read_text("utf-8-sig")
        assert download.value.url.startswith("blob:")
        assert text.count("\n") == 60_001 and note in text and other not in text
        assert [r.method for r in asked if "/static/" not in r.url] == ["PUT"] * 3


def test_an_upload_works_in_a_frame_on_another_site(browser, server, tmp_path):
    (tmp_path / "index.html").write_text(f'<iframe src="{server.url}/your_data" width=1200>')
    site = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=site.serve_forever, daemon=True).start()
    with site, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://localhost:{site.server_port}/")
        site.shutdown()
        frame = page.frame_locator("iframe")
        upload(frame, long_table("c"))
        expect(frame.get_by_test_id("player")).to_contain_text("60,000 rows")
        assert coefficients(frame.get_by_test_id("player")) == pytest.approx([3, 2])
        assert page.frames[1].evaluate("document.cookie") == ""


def test_a_reload_says_what_was_lost_unless_it_was_removed(visit):
    page, player = with_houses(visit)
    player.get_by_role("button", name="Try it unscaled").click()
    expect(player).to_contain_text("Diverged")
    page.reload()
    expect(page.get_by_text("“private.csv” is gone")).to_be_visible()
    upload(page, houses().encode())
    expect(player).to_contain_text("Diverged")
    player.get_by_role("button", name="Remove my file").click()
    expect(player).not_to_contain_text("private.csv")
    page.reload()
    expect(page.get_by_text("Your file is never stored")).to_be_visible()


def test_a_restarted_server_says_what_was_lost_and_takes_the_file_again(browser):
    with browser.new_context(**LAPTOP, reduced_motion="reduce") as context:
        page = context.new_page()
        with serve() as first:
            page.goto(f"{first.url}/your_data")
            upload(page, houses().encode())
            expect(drawn(page)).to_contain_text("private.csv")
        with running(first.args, first.port, "", cwd=ROOT):
            expect(page.get_by_text("“private.csv” is gone")).to_be_visible()
            upload(page, houses().encode(), "again.csv")
            expect(drawn(page)).to_contain_text("again.csv: all 8 rows")


def test_back_a_sample_and_the_language_keep_the_table_and_its_settings(visit):
    page, player = with_houses(visit)
    player.get_by_label("Predict", exact=True).select_option("1")
    settled(player)
    rate = player.locator(".dl-ranged .dl-number")
    rate.fill("0.123")
    rate.press("Enter")

    def is_as_left():
        expect(player).to_have_attribute("data-lr", "0.123")
        assert coefficients(player) == pytest.approx(np.polyfit(PRICE, AREA, 1)[::-1], rel=1e-4)

    is_as_left()
    page.get_by_role("link", name="Optimizer race").click()
    expect(page.get_by_role("button", name="Paste")).to_have_count(0)
    page.go_back()
    is_as_left()
    player.get_by_label("Data", exact=True).select_option("boston")
    expect(player).not_to_have_attribute("data-lr", "0.123")
    player.get_by_label("Data", exact=True).select_option("own")
    is_as_left()
    page.get_by_role("button", name="中文").click()
    expect(player).to_contain_text("8 行全部参与拟合")
    is_as_left()


def test_a_download_has_the_coefficients_and_no_formula(visit):
    page, _ = with_houses(visit, "=1+1")
    page.get_by_text("Download the results").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Coefficients").click()
    _, *rows = csv.reader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row[0] for row in rows] == ["intercept", "'=1+1"]
    assert [float(row[1]) for row in rows] == pytest.approx([INTERCEPT, SLOPE], rel=1e-7)


def test_two_visitors_never_see_each_others_data(visit, server):
    first, first_player = with_houses(visit, "salary of Zelda")
    second = visit(first.url.removeprefix(server.url))
    second_player = drawn(second)
    assert "Zelda" not in second.content() and "private" not in second_player.inner_text()

    upload(second, b"debt of Bo,y\n1,5\n3,9\n4,11\n")
    expect(second_player).to_contain_text("is not that file")
    second_player.get_by_role("button", name="Go on without these settings").click()
    expect(second_player).to_contain_text("When debt of Bo")
    assert coefficients(second_player) == pytest.approx([3, 2])
    first_player.get_by_role("button", name="Try just past the limit").click()
    expect(first_player).to_contain_text("Diverged")
    assert "of Bo" not in first.content() and "Zelda" not in second.content()
    assert "Zelda" not in server.log.read_text()

    first_player.get_by_role("button", name="Remove my file").click()
    expect(first_player).not_to_contain_text("Zelda")


def test_the_sentence_is_in_sight_the_rest_a_click_away_and_no_number_breaks_on_a_phone(visit):
    page, player = with_houses(visit)
    expect(player.get_by_test_id("story")).to_be_in_viewport(ratio=1)
    player.get_by_role("button", name="Columns, network, scaling").click()
    expect(player.get_by_role("textbox", name="Batch size")).to_be_in_viewport()
    player.get_by_role("button", name="Export").click(trial=True)
    page.set_viewport_size({"width": 320, "height": 700})
    lines = player.locator(".dl-results td:not(:first-child, :empty)").evaluate_all(
        """cells => cells.map(cell => {
            const range = new Range();
            range.selectNodeContents(cell);
            return range.getClientRects().length;
        })"""
    )
    assert set(lines) == {1}


def test_a_training_log_is_passed_on_to_the_page_that_reads_it(visit):
    page = visit("/your_data", reduced_motion="reduce")
    player = drawn(page)
    rows = [f"{n},{1 / n:.4f},{1 / n + n / 100:.4f}" for n in range(1, 31)]
    upload(page, "\n".join(["epoch,train_loss,val_loss", *rows]).encode(), "history.csv")
    expect(player).to_contain_text("This looks like a training log")
    expect(player).not_to_contain_text("Converged")
    page.get_by_role("link", name="see what its shape shows").click()
    page.wait_for_url("**/check*")
    expect(page.get_by_test_id("story")).to_contain_text("overfit", ignore_case=True)
