"""What a file really is, whatever its name says, and its text as UTF-8."""

import codecs
import re

import chardet
import pyarrow as pa

from ..errors import InputError
from ..findings import Finding, Remedy

_CODE_PAGES = ("gb18030", "cp932", "cp1251", "cp1252")
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *_CODE_PAGES)
_BLOCK = 2**16

_NOT_TEXT = {
    "picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0"
    rb"|....ftyp(heic|avif|mif1)",
    "pdf": rb"%PDF-",
    "archive": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar",
}
_NOT_TABLE = {
    "picture": rb"(<\?xml[^>]*>\s*)?<svg\b",
    "web_page": rb"(<\?xml[^>]*>\s*)?"
    rb"<(!doctype html|(html|head|body|table|meta|script|div)[\s>]|!--)",
    "xml": rb"<\?xml",
    "json": rb'\{\s*("[^"\n]*"\s*:|\})|\[\s*([{\[]|\]\s*\Z|[-\d"][^\]]*,[^\]]*\]\s*\Z)',
    "document": rb"\{\\rtf",
    "lfs_pointer": rb"version https://git-lfs",
}


def as_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, str, list[Finding]]:
    """The text of a file, the encoding that it had, and whether any of it was unreadable."""
    _refuse(data, name, _NOT_TEXT, re.DOTALL)
    plain = data.isascii()  # most large files; one pass over them is then enough
    findings = []
    if not encoding:
        sample = _telling_lines(data[:_BLOCK] if plain else data)
        detected = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]
        if detected is None:
            raise InputError("table.binary", name=name)
        encoding = codecs.lookup(detected).name
        findings += _doubts(sample, encoding)
    if encoding != "utf-8" or not (plain or _is_utf8(data)):
        try:
            text = data.decode(encoding, errors="replace")
            data = text.encode(errors="replace")
        except (LookupError, ValueError):
            raise InputError("table.bad_encoding", encoding=encoding) from None
        if count := text.count("\ufffd"):
            line = text.count("\n", 0, text.index("\ufffd")) + 1
            figures = {"encoding": encoding, "count": count, "line": line}
            findings.append(Finding("table.unreadable_characters", figures))
    data = data.removeprefix(codecs.BOM_UTF8)
    beginning = data[:_BLOCK]
    if len(re.findall(rb"[\0-\x08\x0e-\x19]", beginning)) > 2 + len(beginning) // 100:
        raise InputError("table.binary", name=name)
    _refuse(beginning.lstrip(), name, _NOT_TABLE, re.IGNORECASE)
    return data, encoding, findings


def _refuse(data: bytes, name: str, signatures: dict[str, bytes], flags: re.RegexFlag) -> None:
    for kind, signature in signatures.items():
        if re.match(signature, data, flags):
            raise InputError(f"table.{kind}", name=name)


def _telling_lines(data: bytes) -> bytes:
    """The detector reads only a little, and lines of ASCII mislead it: show it the others."""
    if b"\0" in data[:_BLOCK]:  # UTF-16 has no lines that can be told apart before decoding
        return data[:_BLOCK]
    blocks = range(0, len(data), _BLOCK)
    start = next((at for at in blocks if not data[at : at + _BLOCK].isascii()), len(data))
    lines = data[start : start + 2 * _BLOCK].splitlines(keepends=True)
    return b"".join(line for line in lines if not line.isascii())


def _doubts(sample: bytes, encoding: str) -> list[Finding]:
    """One foreign character, with no word around it, is too little to tell a code page by."""
    lone = re.fullmatch(rb"[\1-\x7f]*(?<![a-zA-Z])([\x80-\xff]{1,2})(?![a-zA-Z])[\1-\x7f]*", sample)
    if not lone:
        return []
    if encoding == "utf-8" and re.match("[\xa0-\xffΑ-ω]", lone[1].decode(errors="replace")):
        return []  # °, µ or θ
    remedies = tuple(
        Remedy("table.encoding", {"encoding": other})
        for other in _CODE_PAGES
        if other != encoding and "\ufffd" not in sample.decode(other, errors="replace")
    )
    figures = {"encoding": encoding, "example": sample.decode(encoding, "replace").strip()[:60]}
    return [Finding("table.encoding_unsure", figures, remedies)] if remedies else []


def _is_utf8(data: bytes) -> bool:
    """Check without making a copy."""
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
