"""A visitor without a browser: it speaks Streamlit's websocket protocol as the page does."""

import asyncio
import base64
import contextlib
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import NamedTuple

import requests
from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import connect

from ui.uploads.transfer import PIECE


def finish(coroutine):
    """`asyncio.run` in a thread of its own, since Playwright keeps a loop going in the main one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


class PageError(Exception):
    """The page showed an error, or did not answer what was asked."""


class Shown(NamedTuple):
    """An element of the page."""

    proto: object
    fragment: str


class Visitor:
    def __init__(self, url, socket):
        self.url, self.socket = url, socket
        self.session = None  # the server's NewSession message: its id, settings and theme
        self.page = self.query = ""
        self.elements = {}  # by their place on the page
        self.widgets = {}  # the values that a browser sends again with every rerun
        # The latest of each, by id and by name. A run that is overtaken may never send its own.
        self.components = {}
        self.data = {}  # each component's name and data, by its id
        self.figures = {}  # the keys of those that it has been sent, the latest last
        self.running = False

    @classmethod
    @contextlib.asynccontextmanager
    async def connected(cls, url):
        address = f"ws{url.removeprefix('http')}/_stcore/stream"
        options = {"max_size": None, "ping_interval": None, "open_timeout": 60, "close_timeout": 1}
        async with connect(address, subprotocols=["streamlit"], proxy=None, **options) as socket:
            yield cls(url, socket)

    async def open(self, address="/"):
        self.page, _, self.query = address.removeprefix("/").partition("?")
        self.session = None
        await self.rerun()

    def find(self, kind):
        """The elements of one kind, from the top of the page."""
        return [
            Shown(getattr(element, kind), fragment)
            for _, (element, fragment) in sorted(self.elements.items())
            if element.WhichOneof("type") == kind
        ]

    def scenes(self, name="player"):
        """What each player, or each component of another `name`, shows, by its id."""
        return {id_: data for id_, (kind, data) in self.data.items() if kind == name}

    async def request(self, player, changes, live=False):
        """Change settings as a control of a player does, and return the scene that answers."""
        has = list(self.figures)[-12:]
        return await self._ask(player, "player", set=changes, live=live, has=has)

    async def _ask(self, component, name, **request):
        """An ask for stops that is still under way is answered first."""
        overlaps, asked = self.running, await self.post(component, "request", request)
        for _ in range(1 + overlaps):
            await self.finished()
            if (answer := self.scenes(name).get(component, {})).get("answers") == asked:
                return answer
        raise PageError("the page does not answer the request")

    async def post(self, component, event, value):
        """Send what a component's script sends, by the component's id or name. Returns an id."""
        value = value | {"id": uuid.uuid4().hex[:10]}
        one = self.components[component]
        trigger = WidgetState(
            id=_make_trigger_id(one.proto.id, "events"),
            json_trigger_value=json.dumps([{"event": event, "value": value}]),
        )
        await self._send(one.fragment, WidgetState(id=one.proto.id, json_value="{}"), trigger)
        return value["id"]

    async def set(self, widget, **value):
        """Give one of Streamlit's own widgets a value."""
        self.widgets[widget.proto.id] = WidgetState(id=widget.proto.id, **value)
        await self.rerun(widget.fragment)

    async def tell_intake(self, **request):
        """Send what Upload and Paste send, and return their answer."""
        [intake] = self.scenes("intake")
        return await self._ask(intake, "intake", **request)

    async def upload(self, name, data):
        """Bring a file as the page does: a small one at once, a large one in pieces."""
        begin = {"name": name, "size": len(data)}
        if len(data) <= PIECE:
            piece = {"number": 0, "base64": base64.b64encode(data).decode()}
            await self.tell_intake(begin=begin, piece=piece, finish=True)
            return
        address = (await self.tell_intake(begin=begin))["address"]
        starts = range(0, len(data), PIECE)
        pieces = ((f"{address}-{at // PIECE}", data[at : at + PIECE]) for at in starts)
        if failed := set(await asyncio.to_thread(self.put, pieces)) - {HTTPStatus.NO_CONTENT}:
            raise PageError(f"the upload was answered with {failed}")
        await self.tell_intake(finish=True)

    def put(self, pieces):
        """Send each (address, bytes) to Streamlit's route for uploads. Returns the statuses."""
        with requests.Session() as http:
            http.trust_env = False
            token = http.get(f"{self.url}/_stcore/health").cookies["_streamlit_xsrf"]
            http.headers["X-Xsrftoken"] = token
            return [
                http.put(f"{self.url}/{address}", files={"piece": ("blob", data)}).status_code
                for address, data in pieces
            ]

    async def rerun(self, fragment=""):
        await self._send(fragment)
        await self.finished()

    async def _send(self, fragment, *triggers):
        state = {
            "page_name": self.page,
            "page_script_hash": self.session.page_script_hash if self.session else "",
            "query_string": self.query,
            "fragment_id": fragment,
            "widget_states": {"widgets": [*self.widgets.values(), *triggers]},
        }
        await self.socket.send(BackMsg(rerun_script=state).SerializeToString())
        self.running = True

    async def finished(self):
        """Wait for the end of a run."""
        cut_short = ForwardMsg.FINISHED_EARLY_FOR_RERUN
        while (await self._until("script_finished")).script_finished == cut_short:
            pass
        self.running = False
        faults = [one.proto.message for one in self.find("exception")]
        faults += [one.proto.body for one in self.find("alert") if one.proto.format == Alert.ERROR]
        if faults:
            raise PageError(faults[0])

    async def _until(self, wanted):
        while True:
            message = ForwardMsg.FromString(await self.socket.recv())
            kind = message.WhichOneof("type")
            if kind == wanted:
                return message
            if kind == "new_session":
                self.session = message.new_session
                rerun = message.metadata.run.fragment_ids
                kept = self.elements.items() if rerun else ()
                self.elements = {place: one for place, one in kept if one.fragment not in rerun}
                self.data = self.data if rerun else {}
            elif kind == "navigation":
                self.session.page_script_hash = message.navigation.page_script_hash
            elif kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif kind == "page_not_found":
                raise PageError(f"no page {self.page}")
            elif kind == "delta" and message.delta.HasField("new_element"):
                shown = Shown(message.delta.new_element, message.delta.fragment_id)
                self.elements[tuple(message.metadata.delta_path)] = shown
                self._read(shown.proto.bidi_component, shown.fragment)

    def _read(self, component, fragment):
        shown = Shown(component, fragment)
        self.components |= {component.id: shown, component.component_name: shown}
        if component.component_name not in ("", "ahead"):
            data = json.loads(component.json or component.bytes)
            self.data[component.id] = component.component_name, data
            for key in (panel["figure"]["key"] for panel in data.get("panels", ())):
                self.figures[key] = self.figures.pop(key, None)
