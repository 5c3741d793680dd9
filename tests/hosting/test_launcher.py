"""What the launcher sets, and what a running server lets go of."""

import os
import subprocess
import sys
import time

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser.harness import ROOT, serve

from .servers import LAUNCHER, launch
from .visitor import Visitor, finish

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

# Keeps an upload as a page does, and says when its own copy and the server's are freed.
KEEPER = """
import functools, weakref
import streamlit as st
from streamlit.runtime import Runtime
from ui import waiting

class Kept:
    data = b""

freed = functools.partial(print, "freed")

kept = st.session_state.setdefault("kept", Kept())

@st.fragment
def part():
    with waiting.first_run("keeper"):
        if file := st.file_uploader("File"):
            kept.itself, kept.file = kept, file
            weakref.finalize(file, freed, "table")
            [files] = Runtime.instance().uploaded_file_mgr.file_storage.values()
            files["witness"] = Kept()
            weakref.finalize(files["witness"], freed, "file")

part()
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


def test_the_hosts_upload_limit_reaches_streamlit(fenced):
    async def send(*sizes):
        async with Visitor.connected(fenced.url) as visitor:
            await visitor.open()
            return [(await visitor.send_file("big.csv", bytes(size)))[1] for size in sizes]

    assert finish(send(3_000_000, 3_200_000)) == [204, 413]


def test_a_bad_limit_is_named_at_once():
    environment = os.environ | {"DESCENT_LAB_MAX_UPLOAD_MB": "lots"}
    ended = subprocess.run(LAUNCHER, env=environment, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    assert "DESCENT_LAB_MAX_UPLOAD_MB" in ended.stderr
    assert "Traceback" not in ended.stderr


def test_the_last_visitors_upload_is_freed_on_an_idle_server(tmp_path):
    (tmp_path / "keeper.py").write_text(KEEPER)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"}

    async def come_and_go(server):
        async with Visitor.connected(server.url) as visitor:
            await visitor.open()
            await visitor.upload("mine.csv", b"a,b\n1,2\n")
            assert "freed" not in server.log.read_text()

    brief = "--server.disconnectedSessionTTL=4"
    with serve(tmp_path / "keeper.py", brief, env=environment) as server:
        finish(come_and_go(server))
        deadline = time.monotonic() + 60
        while server.log.read_text().count("freed") < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        assert "freed table" in server.log.read_text()
        assert "freed file" in server.log.read_text()
