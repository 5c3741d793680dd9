"""deploy/nginx.conf, run by a real nginx in front of two replicas under /lab."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import requests
from playwright.sync_api import expect

from tests.hosting.servers import launch, nginx
from tests.hosting.visitor import Visitor, finish
from ui.shell.page import PAGES

from .harness import LAPTOP, drawn, settled

pytestmark = pytest.mark.skipif(
    not shutil.which("nginx") and not os.environ.get("CI"),
    reason="NOT TESTED: deploy/nginx.conf needs nginx on PATH",
)

SESSIONS = "/_stcore/metrics?families=active_sessions"
SCENE = "root => [root.player.scene.key, location.search]"


@pytest.fixture
def cluster(tmp_path):
    with launch(base="lab") as one, launch(base="lab") as two, nginx(tmp_path, [one, two]) as front:
        front.replicas = [one, two]
        yield front


def serving(cluster):
    """The replicas that have a visitor."""
    alive = [one for one in cluster.replicas if one.poll() is None]
    counts = [requests.get(one.url + SESSIONS).text for one in alive]
    return [one for one, count in zip(alive, counts, strict=True) if "sessions 0" not in count]


def set_rate(player, rate):
    box = player.locator(".dl-number").first
    box.fill(rate)
    box.press("Enter")
    settled(player)


def test_every_page_works_under_a_sub_path(visit, cluster):
    page = visit("/", at=cluster)
    drawn(page)
    for name in list(PAGES)[1:]:
        page.locator(f".st-key-to-{name} a").click()
        page.locator(f".st-key-here-{name}").wait_for(timeout=120_000)
        drawn(page)
        assert f"/lab/{name}" in page.url


def test_an_upload_and_its_downloads_pass_through(visit, cluster):
    rows = "".join(f"{x},{3 + 2 * x}\n" for x in np.random.default_rng(0).random(50_000))
    assert len(rows) > 2**20  # more than nginx takes unless told
    page = visit("/your_data", at=cluster)
    player = drawn(page)
    file = {"name": "line.csv", "mimeType": "text/csv", "buffer": f"dose,gain\n{rows}".encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(player).to_contain_text("dose", timeout=120_000)

    page.get_by_text("Download the results").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Coefficients").click()
    assert pd.read_csv(download.value.path()).iloc[:, 1].tolist() == pytest.approx([3, 2])

    player.get_by_role("button", name="Export").press("Enter")
    with page.expect_download(timeout=120_000) as download:
        player.locator("[data-kind=html]").click()
    assert "dose" in download.value.path().read_text(encoding="utf-8")


def test_a_class_behind_one_address_is_spread_and_each_visitor_stays_put(cluster):
    def replica_of(student):
        """Only the first has a visitor, which tells the two apart."""
        return "active_sessions 0" in student.get(cluster.url + SESSIONS).text

    async def watch_class():
        answers = set()
        async with Visitor.connected(cluster.replicas[0].url) as visitor:
            await visitor.open()
            for _ in range(30):
                with requests.Session() as student:
                    student.get(f"{cluster.url}/", headers={"Accept": "text/html"})
                    answers.add(tuple(replica_of(student) for _ in range(3)))
            return answers, {replica_of(requests) for _ in range(10)}

    with_cookies, without = finish(watch_class())
    assert with_cookies == {(True, True, True), (False, False, False)}
    assert len(without) == 1

    # Any replica has every asset from the start, and nginx passes its compressed copy on.
    player = re.search(r"assets/player\.\w+\.js", requests.get(f"{cluster.url}/").text)[0]
    for server in (cluster, *cluster.replicas):
        answer = requests.head(f"{server.url}/{player}", headers={"Accept-Encoding": "br"})
        assert answer.headers["Content-Encoding"] == "br"
        assert "immutable" in answer.headers["Cache-Control"]


def test_a_visitor_is_back_at_the_same_scene_when_their_replica_stops(browser, cluster):
    with browser.new_context(**LAPTOP) as context:
        page = context.new_page()
        page.goto(f"{cluster.url}/race?surface=rosenbrock")
        player = drawn(page)
        set_rate(player, "0.00123")
        expect(player).to_have_attribute("data-lr", re.compile(r"^0\.00123,"))
        scene = player.evaluate(SCENE)
        [mine] = serving(cluster)

        with page.expect_websocket() as reconnected:
            mine.kill()
        reconnected.value.wait_for_event(
            "framereceived", lambda frame: b'"tracks"' in frame, timeout=120_000
        )
        assert serving(cluster) == [one for one in cluster.replicas if one is not mine]
        assert drawn(page).evaluate(SCENE) == scene

        # The new replica knows the scene too: after a change and its undoing, it is the same.
        for rate in ("0.0005", "0.00123"):
            set_rate(player, rate)
            expect(player).to_have_attribute("data-lr", re.compile(f"^{rate},"), timeout=60_000)
        assert player.evaluate(SCENE) == scene
