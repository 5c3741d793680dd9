"""Every page, and the offline page, in a real Firefox: `apt install firefox-esr`.

Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi to the stock one.
"""

import itertools
import json
import re
import shutil
import subprocess
import time

import pytest
from websockets.sync.client import connect

from tests.hosting.servers import launch

from ..browser.harness import ADDRESSES, LAPTOP, serve

PLAYER = "document.querySelector('[data-testid=player]')"
END, ENTER, SPACE = "\ue010", "\ue007", " "


def eventually(find, what):
    deadline = time.monotonic() + 180  # a first visit may have to compile the engine
    while not (found := find()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        time.sleep(0.1)
    return found


class Firefox:
    def __init__(self, socket):
        self.socket, self.ids, self.errors = socket, itertools.count(), []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.tab = self.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", context=self.tab, **LAPTOP)

    def call(self, method, **parameters):
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv(timeout=180))).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.errors.clear()
        self.call("browsingContext.navigate", context=self.tab, url=url, wait="complete")
        self.wait_for(f"{PLAYER}?.dataset.lr")

    def value(self, script):
        target = {"context": self.tab}
        answer = self.call("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"].get("value")

    def wait_for(self, script):
        return eventually(lambda: self.value(script), script)

    def press(self, *keys):
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self.call("input.performActions", context=self.tab, actions=[keyboard])


@pytest.fixture(scope="module")
def server():
    with launch() as process:
        yield process


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Firefox is not installed"
    profile = tmp_path_factory.mktemp("firefox")
    # Nothing but the test's own server is to be reached.
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    log = profile / "log"
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            found = eventually(lambda: re.search(r"ws://\S+", log.read_text()), "Firefox to start")
            with connect(f"{found[0]}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def plays_to_a_verdict(firefox):
    firefox.wait_for(f"{PLAYER}.dataset.step > 0")
    firefox.value(f"{PLAYER}.focus()")
    firefox.press(END)
    firefox.wait_for(f"{PLAYER}.querySelector('.dl-resting .scatterlayer path') !== null")
    assert re.search("Converged|Diverged|Slip found|Trained", firefox.value(f"{PLAYER}.innerText"))


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_page_plays_and_answers_a_new_rate(firefox, server, address):
    firefox.open(server.url + address)
    plays_to_a_verdict(firefox)
    if address != "/check":  # it opens on an example, with no rate to set
        firefox.value(f"{PLAYER}.querySelector('.dl-ranged .dl-number').focus()")
        firefox.value("document.activeElement.select()")
        firefox.press(*"0.0123", ENTER)
        firefox.wait_for(f"{PLAYER}.dataset.lr.startsWith('0.0123')")
    assert not firefox.errors
    assert "Traceback" not in server.log.read_text()


def test_the_offline_page_plays_from_disk(firefox, server, tmp_path):
    firefox.open(server.url + "/race?at=0")
    ask = PLAYER + ".player.files.ask({ kind: 'html' }).then(({ blob }) => blob.text())"
    (tmp_path / "race.html").write_text(firefox.value(ask), encoding="utf-8")
    firefox.open((tmp_path / "race.html").as_uri())
    firefox.press(SPACE)
    plays_to_a_verdict(firefox)
    assert not firefox.errors


def test_a_bare_server_gives_the_player_too(firefox):
    with serve() as bare:
        firefox.open(bare.url + "/race")
        plays_to_a_verdict(firefox)
        assert not firefox.errors
