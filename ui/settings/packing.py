"""JSON made short enough for a link: compressed, and spelled in letters that need no escaping."""

import base64
import json
import zlib
from dataclasses import dataclass
from typing import Any

from .kinds import SettingError


@dataclass(frozen=True)
class Packing:
    what: str  # its refusals are `link.<what>_damaged` and `link.<what>_too_large`
    most_letters: int
    most_bytes: int  # of the JSON

    def pack(self, value: Any) -> str:
        data = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        if len(data) > self.most_bytes:
            raise self.too_large()
        text = base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")
        if len(text) > self.most_letters:
            raise self.too_large()
        return text

    def unpack(self, text: str) -> Any:
        """No more than the limit is ever unpacked. zlib's checksum finds a changed letter."""
        if len(text) > self.most_letters:
            raise self.too_large()
        stream = zlib.decompressobj()
        try:
            data = stream.decompress(base64.urlsafe_b64decode(text + "=="), self.most_bytes + 1)
            value = json.loads(data) if stream.eof else None
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # no NaN, no surrogate
        except (ValueError, RecursionError, zlib.error):
            raise self.damaged() from None
        if len(data) > self.most_bytes:
            raise self.too_large()
        if not stream.eof:
            raise self.damaged()
        return value

    def damaged(self) -> SettingError:
        return SettingError(f"link.{self.what}_damaged")

    def too_large(self) -> SettingError:
        limits = {"letters": self.most_letters, "kilobytes": self.most_bytes // 1000}
        return SettingError(f"link.{self.what}_too_large", **limits)
