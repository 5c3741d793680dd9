"""What the launcher sets, and what a running server lets go of."""

import os
import signal
import subprocess
import sys
import time

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from .servers import LAUNCHER, launch
from .visitor import PageError, Visitor, finish

# The launcher, with every way out of this machine stopped and reported.
FENCED = """
import sys, launcher
def fence(event, details):
    if event in ("socket.getaddrinfo", "socket.connect"):
        host = details[1][0] if event == "socket.connect" else details[0]
        if host not in ("localhost", "127.0.0.1", "::1"):
            print("REACHED FOR", host, flush=True)
            raise OSError
sys.addaudithook(fence)
launcher.main()
"""

# The launcher, saying when an upload's table is freed.
WATCHED = """
import weakref, core, launcher

def read_table(*arguments, read=core.read_table, **options):
    table = read(*arguments, **options)
    weakref.finalize(table.frame, print, "freed table")
    return table

core.read_table = read_table
launcher.main()
"""


@pytest.fixture(scope="module")
def fenced():
    environment = os.environ | {"DESCENT_LAB_MAX_UPLOAD_MB": "3"}
    with launch(program=[sys.executable, "-c", FENCED], env=environment) as server:
        yield server


def test_a_foreign_page_is_refused_without_asking_anyone_for_our_address(fenced):
    address = f"ws://127.0.0.1:{fenced.port}/_stcore/stream"
    with pytest.raises(InvalidStatus, match="403"), connect(address, origin="http://a.invalid"):
        pass
    assert "REACHED FOR" not in fenced.log.read_text()


def test_a_file_past_the_hosts_limit_is_refused_before_it_is_sent(fenced):
    async def announce(size):
        async with Visitor.connected(fenced.url) as visitor:
            await visitor.open("/your_data")
            return await visitor.tell_intake(begin={"name": "big.csv", "size": size})

    assert finish(announce(3_000_000))["address"]
    with pytest.raises(PageError, match="limit of 3 MB"):
        finish(announce(3_200_000))


def test_a_bad_limit_is_named_at_once():
    environment = os.environ | {"DESCENT_LAB_MAX_UPLOAD_MB": "lots"}
    ended = subprocess.run(LAUNCHER, env=environment, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    assert "DESCENT_LAB_MAX_UPLOAD_MB" in ended.stderr
    assert "Traceback" not in ended.stderr


def test_the_last_visitors_uploads_are_freed_on_an_idle_server():
    async def come_and_go(server):
        async with Visitor.connected(server.url) as visitor:
            await visitor.open("/your_data")
            await visitor.upload("mine.csv", b"dose,gain\n1.5,2\n2.1,5\n4.3,8\n3.2,7\n")
            assert "dose" in str(visitor.scenes())
            assert "freed table" not in server.log.read_text()

    watched = [sys.executable, "-u", "-c", WATCHED]
    with launch("--server.disconnectedSessionTTL=4", program=watched) as server:
        finish(come_and_go(server))
        deadline = time.monotonic() + 60
        while server.log.read_text().count("freed") < 1 and time.monotonic() < deadline:
            time.sleep(0.1)
        assert server.log.read_text().count("freed table") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for xdg-open")
def test_it_opens_a_browser_at_its_address_and_ends_quietly_on_ctrl_c(tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    opener.chmod(0o755)
    environment = os.environ | {"PATH": str(tmp_path), "HOME": str(tmp_path)}

    async def interrupt(server):
        async with Visitor.connected(server.url) as visitor:
            await visitor.open()
            server.send_signal(signal.SIGINT)
            await visitor.socket.wait_closed()

    with launch("--server.headless=false", base="lab", env=environment) as server:
        finish(interrupt(server))
        assert server.wait(60) == 0
        assert "Traceback" not in server.log.read_text()
    assert (tmp_path / "opened").read_text() == f"http://localhost:{server.port}/lab\n"
