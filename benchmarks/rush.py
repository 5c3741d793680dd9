"""A class opens one link: 100 first visits within 5 s, assets included, while others are there.

Run as `python -m benchmarks.rush`; see `--help`. One visit in Chromium shows which files a browser
asks for. Each simulated visitor then fetches the same over six connections, and opens the page
over a websocket. All is on loopback, and nobody draws.
"""

import argparse
import asyncio
import random
import re
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil

from tests.browser.harness import ROOT, chromium, serve
from tests.hosting.servers import launch
from tests.hosting.visitor import Visitor

from .browser import peer_controls
from .load import PACE, WITH_SLIDERS, cpu_seconds, move_player_slider
from .stopwatch import row, visit

SECONDS = 5.0  # within which all arrive
CONNECTIONS = 6


def files_of_a_visit(browser, url):
    page, _ = visit(browser, url)
    page.wait_for_load_state("networkidle")
    names = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    page.context.close()
    return [urlsplit(name).path for name in names if name.startswith("http")]


async def fetch(port, paths):
    """Takes from `paths` over one connection, as cheaply as can be: the server needs the cores."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**20)
    for path in paths:
        writer.write(
            f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip, br\r\n\r\n".encode()
        )
        head = await reader.readuntil(b"\r\n\r\n")
        # On a deep link a bare server's page first looks for its endpoints under its own path.
        assert head.startswith(b"HTTP/1.1 200") or "_stcore" in path, (path, head)
        if length := re.search(rb"content-length: (\d+)", head):
            await reader.readexactly(int(length[1]))
        else:
            while size := int(await reader.readline(), 16):
                await reader.readexactly(size + 2)
            await reader.readline()
    writer.close()


async def arrive(server, link, files, stay):
    """Returns the seconds to have it all. The socket is open until `stay()` is over."""
    began, waiting = time.monotonic(), iter([link, *files])
    async with Visitor.connected(server.url) as visitor:
        await visitor.open(link)
        await asyncio.gather(*(fetch(server.port, waiting) for _ in range(CONNECTIONS)))
        taken = time.monotonic() - began
        await stay()
    return taken


async def until_idle(process):
    """A new server goes on loading or compiling kernels for a while."""
    while True:
        cpu = cpu_seconds(process)
        await asyncio.sleep(0.5)
        if cpu_seconds(process) - cpu < 0.02:
            return


async def attend(server, seat, everyone_in, over, waits):
    """Moves a slider every few seconds. Adds when each change was sent, and how long it took."""
    dice = random.Random(seat)
    async with Visitor.connected(server.url) as visitor:
        await visitor.open(WITH_SLIDERS[seat % len(WITH_SLIDERS)])
        await everyone_in.wait()
        await asyncio.sleep(dice.uniform(0, PACE))
        while not over.is_set():
            sent = time.monotonic()
            await move_player_slider(visitor, dice)
            waits.append((sent, time.monotonic() - sent))
            await asyncio.sleep(sent + PACE - time.monotonic())


async def rush(server, link, files, newcomers):
    """The seconds that each newcomer waits. They all stay until the last is in."""
    all_in = asyncio.Barrier(newcomers)

    async def newcomer(seat):
        await asyncio.sleep(SECONDS * seat / newcomers)
        return await arrive(server, link, files, all_in.wait)

    return await asyncio.gather(*map(newcomer, range(newcomers)))


def report(name, seconds):
    row(name, len(seconds), *(1000 * np.percentile(seconds, [50, 95, 100])))


async def measure(server, files, options):
    process = psutil.Process(server.pid)
    await until_idle(process)
    cpu = cpu_seconds(process)
    alone = await rush(server, options.link, files, options.newcomers)
    cpu = (cpu_seconds(process) - cpu) / options.newcomers
    print(f"A first visit: {len(files) + 1} requests, {1000 * cpu:.1f} ms of the server's CPU")
    row("Waits", "count", "p50 ms", "p95 ms", "most ms")
    report("newcomers to an empty server", alone)
    if not options.present:
        return
    everyone_in, over, waits = asyncio.Barrier(options.present + 1), asyncio.Event(), []
    async with asyncio.TaskGroup() as present:
        for seat in range(options.present):
            present.create_task(attend(server, seat, everyone_in, over, waits))
        await everyone_in.wait()
        await asyncio.sleep(2 * PACE)
        began = time.monotonic()
        report("newcomers among others", await rush(server, options.link, files, options.newcomers))
        over.set()
    report("those others, before the rush", [w for sent, w in waits if 0 < began - sent < PACE])
    report("those others, in the rush", [w for sent, w in waits if sent >= began])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--link", default="/race")
    parser.add_argument("--newcomers", type=int, default=100)
    parser.add_argument("--present", type=int, default=100, help="who move a slider every 3 s")
    parser.add_argument("--bare", action="store_true", help="`streamlit run app.py`")
    parser.add_argument("--checkout", type=Path, default=ROOT, help="of another version")
    options = parser.parse_args()
    program = [sys.executable, str(options.checkout.resolve() / "launcher.py")]
    with serve(cwd=options.checkout) if options.bare else launch(program=program) as server:
        with chromium() as browser:
            files = files_of_a_visit(browser, server.url + options.link)
        asyncio.run(measure(server, files, options))
        assert "Traceback" not in server.log.read_text()
    if options.present:
        with chromium() as browser:
            row("a lone visitor to the minimal page", "", peer_controls(browser, "minimal", 5)[0])


if __name__ == "__main__":
    main()
