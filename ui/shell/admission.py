"""Newcomers start their first run in turn, so that a class arriving holds up nobody who is there.

Every run is a thread, and threads take equal shares of Python. A hundred first runs at once would
all end late, and leave a hundredth to the visitor who has just moved a slider.
"""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

LONGEST_TURN = 0.5  # seconds, after which a slow run goes on beside the next


class Admission:
    """Middleware. It holds back the first message of each websocket, which asks for the page."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.turn = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            newcomer = _Newcomer(self.turn, receive, send)
            receive, send = newcomer.receive, newcomer.send
        await self.app(scope, receive, send)


class _Newcomer:
    def __init__(self, turn: asyncio.Lock, receive: Receive, send: Send) -> None:
        self._turn, self._receive, self._send = turn, receive, send
        self._has_asked = False
        self._timer: asyncio.TimerHandle | None = None  # while it is this visitor's turn

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "websocket.receive" and not self._has_asked:
            self._has_asked = True
            await self._turn.acquire()
            self._timer = asyncio.get_running_loop().call_later(LONGEST_TURN, self._end_turn)
        return message

    async def send(self, message: Message) -> None:
        if self._timer and _ends_a_run(message):
            self._end_turn()
        await self._send(message)

    def _end_turn(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._turn.release()


def _ends_a_run(message: Message) -> bool:
    return bool(ForwardMsg.FromString(message.get("bytes") or b"").HasField("script_finished"))
