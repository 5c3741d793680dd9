"""A distant connection on loopback: a TCP relay with a delay and a limit on bandwidth.

A new connection costs one round trip before its first byte leaves. All connections share the
bandwidth, a few packets at a turn. TLS, slow start and lost packets are not modelled.
"""

import asyncio
import contextlib
import threading
from dataclasses import dataclass
from urllib.parse import urlsplit

ROUND_TRIP = 0.150  # seconds
BYTES_A_SECOND = 10_000_000 / 8
_TURN = 6000  # bytes
_LEAD = 0.01  # seconds by which the next turn is booked early, so that a late timer idles no link


@dataclass
class Link:
    """One direction of the line."""

    carried: int = 0  # bytes
    free_at: float = 0.0

    async def carry(self, reader, writer):
        loop = asyncio.get_running_loop()
        with contextlib.suppress(OSError):
            while data := await reader.read(_TURN):
                self.carried += len(data)
                self.free_at = max(self.free_at, loop.time()) + len(data) / BYTES_A_SECOND
                loop.call_at(self.free_at + ROUND_TRIP / 2, _deliver, writer, data)
                await asyncio.sleep(self.free_at - _LEAD - loop.time())
        await asyncio.sleep(ROUND_TRIP / 2 + 2 * _LEAD)
        writer.close()


def _deliver(writer, data):
    if not writer.is_closing():
        writer.write(data)


class Relay:
    """`with Relay(url) as far:` gives `far.url`, the same server from far away."""

    def __init__(self, url):
        self.target = urlsplit(url)
        self.up, self.down = Link(), Link()
        self._listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self):
        self._thread.start()
        self._listening.wait()
        return self

    def __exit__(self, *_):
        self._stop()
        self._thread.join()

    async def _serve(self):
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        self._stop = lambda: loop.call_soon_threadsafe(stopped.set)
        server = await asyncio.start_server(self._join, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}{self.target.path}"
        self._listening.set()
        await stopped.wait()
        server.close()

    async def _join(self, from_browser, to_browser):
        with contextlib.suppress(asyncio.CancelledError), contextlib.closing(to_browser):
            await asyncio.sleep(ROUND_TRIP)
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self.target.port)
            with contextlib.closing(to_server):
                await asyncio.gather(
                    self.up.carry(from_browser, to_server), self.down.carry(from_server, to_browser)
                )
