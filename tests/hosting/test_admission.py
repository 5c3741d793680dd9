"""Newcomers' first runs start in turn. The app here only notes what reaches it."""

import asyncio

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from ui.shell import admission

from .visitor import finish

ASK = {"type": "websocket.receive", "bytes": b""}
ELEMENT = ForwardMsg(delta={"fragment_id": "a"})
FINISHED = ForwardMsg(script_finished=ForwardMsg.FINISHED_SUCCESSFULLY)


class Server:
    def __init__(self):
        self.heard, self.inboxes, self.senders, self.tasks = [], {}, {}, []
        self.middleware = admission.Admission(self.app)

    async def app(self, scope, receive, send):
        self.senders[scope["name"]] = send
        while await receive():
            self.heard.append(scope["name"])

    async def settle(self):
        for _ in range(10):
            await asyncio.sleep(0)

    async def ask(self, *names):
        for name in names:
            if name not in self.inboxes:
                inbox = self.inboxes[name] = asyncio.Queue()
                scope = {"type": "websocket", "name": name}
                socket = self.middleware(scope, inbox.get, asyncio.Queue().put)
                self.tasks.append(asyncio.create_task(socket))
            self.inboxes[name].put_nowait(ASK)
            await self.settle()

    async def answer(self, name, message):
        await self.senders[name]({"type": "websocket.send", "bytes": message.SerializeToString()})
        await self.settle()


def test_newcomers_wait_for_each_other_in_order_and_those_present_for_nobody(monkeypatch):
    monkeypatch.setattr(admission, "LONGEST_TURN", 3600)

    async def arrive():
        server = Server()
        await server.ask("teacher")
        await server.answer("teacher", FINISHED)
        await server.ask("a", "b", "c", "teacher")
        await server.answer("teacher", FINISHED)
        await server.answer("a", ELEMENT)
        assert server.heard == ["teacher", "a", "teacher"]
        await server.answer("a", FINISHED)
        await server.answer("a", FINISHED)
        assert server.heard == ["teacher", "a", "teacher", "b"]

    finish(arrive())


def test_a_run_that_never_ends_and_a_visitor_who_leaves_keep_nobody_out():
    async def arrive():
        server = Server()
        await server.ask("slow", "gone", "last")
        server.tasks[1].cancel()
        async with asyncio.timeout(60):
            while "last" not in server.heard:
                await asyncio.sleep(0.01)
        assert server.heard[0] == "slow"

    finish(arrive())
