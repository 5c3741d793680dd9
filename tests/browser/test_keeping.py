"""Nothing that a visitor has set is lost: not by Back, a restart of the server or a cut network."""

import asyncio
import contextlib
import random
import re
import threading
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from ui.shell.page import PAGES
from ui.texts import catalogue

from .harness import ADDRESSES, LAPTOP, ROOT, drawn, running, serve, settled

TTL = 1  # seconds for which the server keeps a session whose browser has gone
NAMES = dict(zip(ADDRESSES, PAGES, strict=True))


class Network:
    """Passes connections on to a server on this machine, unless it is cut."""

    def __init__(self, server):
        self.server, self.is_cut, self.ends = server, False, set()
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        self.listener = self._do(asyncio.start_server(self._connect, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.sockets[0].getsockname()[1]}"

    def _do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    async def _connect(self, reader, writer):
        async def carry(source, sink):
            self.ends.add(sink)
            with contextlib.suppress(OSError), contextlib.closing(sink):
                while data := await source.read(2**16):
                    sink.write(data)
                    await sink.drain()

        with contextlib.suppress(OSError), contextlib.closing(writer):
            if not self.is_cut:
                answers, onward = await asyncio.open_connection("127.0.0.1", self.server.port)
                await asyncio.gather(carry(reader, onward), carry(answers, writer))

    async def _drop(self):
        while self.ends:
            self.ends.pop().transport.abort()
        await asyncio.sleep(0.05)

    @contextlib.contextmanager
    def cut(self, page, seconds=0):
        self.is_cut = True
        self._do(self._drop())
        expect(app(page)).not_to_have_attribute("data-test-connection-state", "CONNECTED")
        yield
        time.sleep(seconds)  # the length of the cut is what is tested
        self.is_cut = False
        expect(app(page)).to_have_attribute("data-test-connection-state", "CONNECTED")

    def close(self):
        self.loop.call_soon_threadsafe(self.listener.close)
        self._do(self._drop())
        self.loop.call_soon_threadsafe(self.loop.stop)


@pytest.fixture(scope="module")
def network():
    with (
        serve("app.py", f"--server.disconnectedSessionTTL={TTL}") as server,
        contextlib.closing(Network(server)) as network,
    ):
        yield network
        log = server.log.read_text()
        assert "Traceback" not in log, log


@pytest.fixture
def framed():
    """Where Community Cloud has the app. Its outer address takes the query that the app posts."""
    with serve(base="~/+") as server:
        yield server


@pytest.fixture
def tab(browser):
    """Without `visit`'s check of the console, where a lost connection is rightly reported."""
    with browser.new_context(**LAPTOP, reduced_motion="reduce") as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield page
    assert not faults, faults


def app(page):
    return page.get_by_test_id("stApp")


def link(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def path(page):
    return urlsplit(page.url).path


def player_of(page):
    """The page's main player, once the server's present session has all that the tab knows."""
    player = page.locator(f".st-key-player-{NAMES[path(page)]}-player").get_by_test_id("player")
    player.and_(page.locator("[data-lr]")).wait_for(timeout=180_000)
    return player


def token(page):
    return player_of(page).evaluate("root => root.player.whole.visit.token")


def type_rate(page, text):
    box = player_of(page).locator(".dl-ranged .dl-number").first
    box.fill(text)
    box.press("Enter")


def shows_rate(page, text):
    settled(player_of(page))
    expect(player_of(page)).to_have_attribute("data-lr", re.compile(f"^{text}(,|$)"))


def lose_the_session(page, network):
    """A busy server may notice the cut too late to drop the session, so it can take another."""
    old = token(page)
    for _ in range(10):
        with network.cut(page, 2 * TTL):
            pass
        player_of(page).evaluate("root => root.player.send({})")
        settled(player_of(page))
        if token(page) != old:
            return
    raise AssertionError("The session outlived every cut.")


def go_to(page, address):
    page.locator(f".st-key-to-{NAMES[address]} a").click()
    page.wait_for_url(lambda url: urlsplit(url).path == address)
    player_of(page)


def test_a_slider_works_after_a_restart_though_nothing_was_changed_before(tab):
    with serve() as first:
        tab.goto(f"{first.url}/race?surface=bowl&seed=7&lang=zh")
        before = drawn(tab).get_attribute("data-lr"), link(tab)
    with running(first.args, first.port, "", cwd=ROOT):
        expect(app(tab)).to_have_attribute("data-test-connection-state", "CONNECTED")
        player_of(tab).get_by_test_id("lr").first.click()
        expect(player_of(tab)).not_to_have_attribute("data-lr", before[0])
        after = link(tab)
    assert {name for name in after if after[name] != before[1][name]} == {"runs", "set"}


@pytest.mark.parametrize("seconds", [0, 2 * TTL], ids=["same session", "new session"])
def test_changes_made_while_the_network_is_cut_arrive_once_each(tab, network, seconds):
    tab.goto(f"{network.url}/race")
    type_rate(tab, "0.2")
    shows_rate(tab, "0.2")
    go_to(tab, "/regression")
    before = token(tab)
    with network.cut(tab, seconds):
        for change in ({"point": "12,3"}, {"point": "3,9"}, {"lr": "0.004"}):
            player_of(tab).evaluate("(root, change) => root.player.send(change)", change)
    shows_rate(tab, "0.004")
    assert link(tab)["points"].endswith("18:18,12:3,3:9")
    assert not seconds or token(tab) != before
    go_to(tab, "/race")
    shows_rate(tab, "0.2")


def test_a_refused_function_stays_in_its_box_and_a_replaced_start_comes_back(tab, network):
    tab.goto(f"{network.url}/?only=own&start=4")
    function = player_of(tab).get_by_label("Function", exact=True)
    function.fill("x + y + z")
    function.press("Enter")
    type_rate(tab, "0.2")
    shows_rate(tab, "0.2")
    expect(function).to_have_value("x + y + z")
    expect(player_of(tab).get_by_text("one variable too many")).to_be_in_viewport()
    player_of(tab).get_by_role("button", name="Uphill").click()
    expect(player_of(tab)).to_contain_text("an earlier choice of yours: start, learning rate.")
    player_of(tab).get_by_role("button", name="Undo").click()
    shows_rate(tab, "0.2")
    assert link(tab)["start"] == "4"


def test_a_host_that_frames_the_app_is_told_the_scene_of_each_page(tab, framed):
    tab.goto(f"{framed.url}/_stcore/health")
    tab.evaluate(
        """() => {
        addEventListener("message", ({ data }) => {
            if (data.type === "SET_QUERY_PARAM") document.title = data.queryParams;
        });
        document.body.innerHTML = '<iframe src="../regression?lr=0.004" width=1300 height=700>';
    }"""
    )
    frame = tab.frame_locator("iframe")
    drawn(frame)
    for place, scene in [
        ("to-race", "surface=ravine"),
        ("to-regression", "lr=0.004"),
        ("here-regression", "lr=0.004"),
    ]:
        tab.evaluate("document.title = ''")
        frame.locator(f".st-key-{place} a").click()
        expect(tab).to_have_title(re.compile(scene))


def test_a_random_walk_loses_no_value(tab, network):
    draw, known, language = random.Random(10), {}, "en"
    history, place = ["/"], 0
    tab.goto(network.url)
    moves = ["set", "set", "back", "forward", "language", "reconnect"]
    for address in [*draw.sample(ADDRESSES[1:], len(ADDRESSES) - 1), "/"]:
        for move in ["set", *draw.sample(moves, 3), "switch"]:
            print(history[place], move)  # shown if the test fails
            if move == "set":
                name, value = "seed", str(draw.randrange(1, 1000))
                if path(tab) == "/check":
                    name, value = "example", draw.choice(["sign", "no_intercept", "right"])
                elif path(tab) == "/examples":
                    name, value = "example", draw.choice(["ravine", "adagrad", "parabola"])
                player_of(tab).evaluate("(root, change) => root.player.send(change)", {name: value})
                settled(player_of(tab))
                tab.wait_for_url(re.compile(f"{name}={value}&"))
                known[path(tab)] = link(tab)
            elif move == "back" and place > 0:
                place -= 1
                tab.go_back()
            elif move == "forward" and place < len(history) - 1:
                place += 1
                tab.go_forward()
            elif move == "language":
                language = "zh" if language == "en" else "en"
                tab.get_by_role("button", name=catalogue(language)["app.language"]).click()
            elif move == "reconnect":
                lose_the_session(tab, network)
            elif move == "switch" and address != history[place]:
                history, place = [*history[: place + 1], address], place + 1
                go_to(tab, address)
            here = history[place]
            tab.wait_for_url(lambda url, here=here: urlsplit(url).path == here)
            expect(player_of(tab)).to_have_attribute(
                "aria-label", catalogue(language)["player.player"]
            )
            expect(app(tab)).to_have_attribute("data-test-script-state", "notRunning")
            assert link(tab) == known.get(here, link(tab)) | {"lang": language}
