"""A visitor without a browser: it speaks Streamlit's websocket protocol as the page does."""

import asyncio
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

    def scenes(self):
        """What each player shows, by the player's id."""
        return {one.proto.id: json.loads(one.proto.json) for one in self.find("bidi_component")}

    async def request(self, player, changes):
        """Change settings as a control of a player does, and return the scene that answers."""
        request = {"id": uuid.uuid4().hex[:10], "set": changes, "live": False}
        trigger = WidgetState(
            id=_make_trigger_id(player, "events"),
            json_trigger_value=json.dumps([{"event": "request", "value": request}]),
        )
        fragments = {one.proto.id: one.fragment for one in self.find("bidi_component")}
        await self.rerun(fragments[player], WidgetState(id=player, json_value="{}"), trigger)
        scene = self.scenes().get(player, {})
        if scene.get("answers") != request["id"]:
            raise PageError("the scene does not answer the request")
        return scene

    async def set(self, widget, **value):
        """Give one of Streamlit's own widgets a value."""
        self.widgets[widget.proto.id] = WidgetState(id=widget.proto.id, **value)
        await self.rerun(widget.fragment)

    async def upload(self, name, data):
        """Put a file in the page's uploader."""
        urls, status = await self.send_file(name, data)
        if status != HTTPStatus.NO_CONTENT:
            raise PageError(f"the upload was answered with {status}")
        file = {"name": name, "size": len(data), "file_id": urls.file_id, "file_urls": urls}
        uploader = self.find("file_uploader")[0]
        await self.set(uploader, file_uploader_state_value={"uploaded_file_info": [file]})

    async def send_file(self, name, data):
        """Returns the file's addresses on the server, and the HTTP status of its upload."""
        session = self.session.initialize.session_id
        asking = {"request_id": "1", "file_names": [name], "session_id": session}
        await self.socket.send(BackMsg(file_urls_request=asking).SerializeToString())
        [urls] = (await self._until("file_urls_response")).file_urls_response.file_urls
        return urls, await asyncio.to_thread(self._put, urls.upload_url, name, data)

    def _put(self, path, name, data):
        with requests.Session() as http:
            http.trust_env = False
            token = http.get(f"{self.url}/_stcore/health").cookies["_streamlit_xsrf"]
            files, headers = {"file": (name, data)}, {"X-Xsrftoken": token}
            return http.put(self.url + path, files=files, headers=headers).status_code

    async def rerun(self, fragment="", *triggers):
        state = {
            "page_name": self.page,
            "page_script_hash": self.session.page_script_hash if self.session else "",
            "query_string": self.query,
            "fragment_id": fragment,
            "widget_states": {"widgets": [*self.widgets.values(), *triggers]},
        }
        await self.socket.send(BackMsg(rerun_script=state).SerializeToString())
        cut_short = ForwardMsg.FINISHED_EARLY_FOR_RERUN
        while (await self._until("script_finished")).script_finished == cut_short:
            pass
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
            elif kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif kind == "page_not_found":
                raise PageError(f"no page {self.page}")
            elif kind == "delta" and message.delta.HasField("new_element"):
                shown = Shown(message.delta.new_element, message.delta.fragment_id)
                self.elements[tuple(message.metadata.delta_path)] = shown
