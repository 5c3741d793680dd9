"""A file's text as UTF-8, or the refusal of a file that is no table, whatever its name says."""

import codecs
import re

import bytesense

from ..errors import InputError
from .choices import Choices, Report, offer

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# Each code page with its usual name and the languages that write in it, in the order on offer.
_CODE_PAGES = {
    "gb18030": ("GBK", "zh(?!.*-(tw|hk|mo|hant))|zh-hans"),
    "cp950": ("Big5", "zh"),
    "cp1252": ("Windows-1252", "ca|da|de|es|fi|fr|is|it|nb|nl|nn|no|pt|sv"),
    "cp949": ("CP949", "ko"),
    "cp932": ("Shift JIS", "ja"),
    "cp1251": ("Windows-1251", "be|bg|kk|mk|ru|uk"),
    "cp1250": ("Windows-1250", "bs|cs|hr|hu|pl|ro|sk|sl|sq"),
    "cp1253": ("Windows-1253", "el"),
    "cp1254": ("Windows-1254", "az|tr"),
}
# A file is read in the first code page if it is valid there, since a few words are too little to
# weigh. Most text is valid GBK, so beside another page only its core, GB2312, comes first.
_FIRST = ("gb18030", "cp950", "cp949", "cp1253")
_WIDER = {"ascii": "utf-8", "gb2312": "gb18030"}
ENCODINGS = (*_UNICODE, *_CODE_PAGES)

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
    "json": rb'\{\s*("[^"\n]*"\s*:|\})|\[\s*([{\[]|\]\s*\Z|[-\d"][^\],]*,[^\]]*\]\s*\Z)',
    "document": rb"\{\\rtf",
    "lfs_pointer": rb"version https://git-lfs",
    # Not 7:05 12:30, which are times.
    "libsvm": rb"(#[^\n]*\n)*(?!(.*:[0-5]\d\s){3})"
    rb"([-+\d.,e]++([ \t]++(qid|\d++):[-+\d.e]++)++[ \t]*(#[^\n]*+)?(\r?\n|\Z)){2}",
    "binary": rb"(?:[^\0-\x08\x0e-\x19]{0,20}+[\0-\x08\x0e-\x19]){3}",
}


def as_utf8(data: bytes, name: str, choices: Choices) -> tuple[bytes, str]:
    """The text of a file, and the encoding that it had."""
    _refuse(data, name, _NOT_TEXT)
    encoding = choices.encoding or _detect(data, name, choices.language or "")
    try:
        if choices.encoding or encoding not in ("ascii", "utf_8"):  # as detected, those are valid
            data = data.decode(encoding, "replace").encode(errors="replace")
    except (LookupError, ValueError):
        raise InputError("table.bad_encoding", encoding=encoding[:60]) from None
    if not choices.encoding:
        encoding = _WIDER.get(found := codecs.lookup(encoding).name, found)
    data = data.removeprefix(codecs.BOM_UTF8)
    _refuse(data[:65_536].lstrip(), name, _NOT_TABLE, re.IGNORECASE)
    return data, encoding


def _detect(data: bytes, name: str, language: str) -> str:
    tag = language[:40].replace("_", "-")
    own = [page for page, (_, tags) in _CODE_PAGES.items() if re.match(rf"(?i)({tags})\b", tag)]
    first = "gb18030" if not own else own[0] if own[0] in _FIRST else "gb2312"
    allowed = ["ascii", *_UNICODE, first, "gb18030", *(own or _CODE_PAGES)]
    found = bytesense.from_bytes(data, cp_isolation=allowed, encoding_hint=first)
    if found.status == "binary":
        raise InputError("table.binary", name=name)
    return found.encoding or "utf-8"  # a damaged file, valid in none


def _refuse(data: bytes, name: str, signatures: dict[str, bytes], flags: int = 0) -> None:
    for kind, signature in signatures.items():
        if re.match(signature, data, flags | re.DOTALL):
            raise InputError(f"table.{kind}", name=name)


def report_encoding(
    data: bytes, text: bytes, encoding: str, header: int, choices: Choices, report: Report
) -> None:
    """Name the code page that was taken, and show the names as the others would read them."""
    if text == data:
        return
    if count := text.count(unreadable := "\ufffd".encode()):
        line = text.count(b"\n", 0, text.index(unreadable)) + 1
        report.doubt("unreadable_characters", encoding=encoding, count=count, line=line)
    names = b"".join(data[:65_536].splitlines()[header - 1 : header])
    source = data if names.isascii() else names
    if codecs.lookup(encoding).name.startswith("utf") or source.isascii():
        return
    at = re.search(rb"[\x80-\xff]", source).start()  # type: ignore[union-attr]
    written = re.split(rb"[\r\n]", source[max(0, at - 20) : at])[-1] + source[at : at + 200]

    def shown(page: str) -> dict[str, str]:
        line = written.decode(page, "replace").splitlines()[0][:50]
        names = ", ".join(re.split(r'[,;\t"]+', line)).strip(", ")
        return {"code_page": _CODE_PAGES.get(page, [page.upper()])[0], "names": names}

    others = [
        offer("encoding", {"encoding": page}, **shown(page))
        for page in ("utf-8", *_CODE_PAGES)
        if page != encoding and "\ufffd" not in shown(page)["names"]
    ]
    (report.note if choices.encoding else report.doubt)("code_page", *others, **shown(encoding))
