"""Serves all that is the same for every visitor from memory, compressed once.

That is the first HTML, our assets and Streamlit's front end. The list is fixed at the start, so
nothing that a visitor brings can get into it.
"""

import asyncio
import mimetypes
import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from . import first_html, served

_FOR_GOOD = "public, max-age=31536000, immutable"
_CODECS = {"br": "brotli", "gzip": "gzip"}  # the better first
_LEVEL = 9  # brotli's 11 is a tenth smaller, and takes twenty times as long at every start
_TEXTS = {".js": "text/javascript", ".css": "text/css"}  # Windows' registry may say otherwise
# Streamlit opens the app at any name, even one that no page has, apart from those of two files.
_PAGE = re.compile(r"(?!favicon\.png$|manifest\.json$)[^/]*")
_REFUSED = re.compile(r";\s*q=0(\.0*)?\s*$")
_compressor = ThreadPoolExecutor(1, "compressor")  # leaves the other cores to the visitors


@dataclass
class _File:
    read: Callable[[], bytes]
    kind: str | None
    caching: str = _FOR_GOOD
    copies: dict[str | None, Future[bytes]] = field(default_factory=dict)

    def copy(self, encoding: str | None) -> Future[bytes]:
        """Made once, however many ask for it at a time."""
        if encoding not in self.copies:
            self.copies[encoding] = _compressor.submit(self._encode, encoding)
        return self.copies[encoding]

    def _encode(self, encoding: str | None) -> bytes:
        if encoding is None:
            return self.read()
        return bytes(pa.Codec(_CODECS[encoding], _LEVEL).compress(self.read()))

    async def response(self, accepted: str) -> Response:
        is_text = (self.kind or "").startswith("text/")
        encoding = _best_encoding(accepted) if is_text else None
        headers = {"Cache-Control": self.caching, "Vary": "Accept-Encoding"}
        if encoding:
            headers["Content-Encoding"] = encoding
        copy = self.copy(encoding)
        if not copy.done():
            await asyncio.shield(asyncio.wrap_future(copy))  # others wait for it too
        return Response(copy.result(), headers=headers, media_type=self.kind)


def _best_encoding(accepted: str) -> str | None:
    """Browsers take brotli only over HTTPS and from their own machine."""
    offers = (offer for offer in accepted.lower().split(",") if not _REFUSED.search(offer))
    names = {offer.partition(";")[0].strip() for offer in offers}
    return next((name for name in _CODECS if name in names), None)


class StaticFiles:
    """Middleware, since Streamlit allows no route over its own."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.base = f"/{st.get_option('server.baseUrlPath').strip('/')}/".replace("//", "/")
        html = first_html.html()
        self.page = _File(lambda: html, "text/html", "no-cache")
        self.files = _front_end() | _ours()
        for address in re.findall(r'"\./([^"]+\.(?:js|css))"', html.decode()):
            self.files[address].copy("br")  # in the background, ahead of the first visitor
        served.has_routes.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp = self.app
        if scope.get("method") in ("GET", "HEAD") and scope["path"].startswith(self.base):
            address = scope["path"].removeprefix(self.base)
            if file := self.page if _PAGE.fullmatch(address) else self.files.get(address):
                answer = await file.response(Headers(scope=scope).get("Accept-Encoding", ""))
            elif address.startswith(f"{served.FOLDER}/"):
                answer = Response(status_code=404)  # Streamlit would answer with a page
        await answer(scope, receive, send)


def _ours() -> dict[str, _File]:
    def file(asset: served.Asset) -> _File:
        return _File(lambda: asset.source, _TEXTS[Path(asset.name).suffix])

    return {one.address: file(one) for one in (*served.scripts().values(), served.style_sheet())}


def _front_end() -> dict[str, _File]:
    """Each of these has a fingerprint in its name."""
    return {
        path.relative_to(first_html.FRONT_END).as_posix(): _File(
            path.read_bytes, _TEXTS.get(path.suffix) or mimetypes.guess_type(path.name)[0]
        )
        for path in (first_html.FRONT_END / "static").glob("*/*.*")
    }
