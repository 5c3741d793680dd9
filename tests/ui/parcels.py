"""Reads stops as the player does."""

import base64
import io
import json
import zlib


def changed(old, difference):
    if isinstance(difference, list):
        return difference[0]
    if isinstance(old, dict):
        return old | {name: changed(old.get(name), inner) for name, inner in difference.items()}
    return [
        changed(part, difference[str(i)]) if str(i) in difference else part
        for i, part in enumerate(old)
    ]


def stops_in(data):
    """The payload at each slider and value of an offline page's `data`."""
    parcel = io.BytesIO(base64.b64decode(data["stops"]))
    head = json.loads(parcel.readline())

    def read(old, size):
        return changed(old, json.loads(zlib.decompress(parcel.read(size))))

    base = read(data, head["base"])
    return {(name, value): read(base, size) for name, value, size in head["stops"]}
