"""Texts whose cells no single separator can part, rewritten so that one can. Lines stay put."""

import re
from collections import Counter

_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_QUOTED_LINE = re.compile(rb'(?<![^\r\n])"((?:[^"\r\n]|"")*+)"(?![^\r\n])')
_ONE_NUMBER = re.compile(r"[^\d,;]{0,4}\d+([,. ]\d{3})*([.,]\d+)?[^\d,;]{0,4}")
# Before three digits, a no-break space is a thousands mark.
_ODD_SPACE = re.compile(r"(\u3000|\xa0(?!\d{3}\b))[-.\d]")
_NAME_THEN_NUMBERS = re.compile(
    rb"(?<![^\r\n])((?:(?!NA )[^-+.?\d\s\",;|#][^\s\",;|:]*+ )++)"
    rb"((?:(?:[-+]?[.\d][^\s;|]*+|NA|\?) ?)++)(?![^\r\n])"
)


def stated_separator(data: bytes) -> str | None:
    """The mark in Excel's "sep=;" line."""
    stated = _SEPARATOR_LINE.match(data)
    return stated[1].decode() if stated else None


def tidy(data: bytes, separator: str | None) -> bytes:
    if separator in (None, ","):
        data = _plain_commas(data)
    if separator in (None, " ", "  "):
        data = _quote_names(_plain_spaces(data))
    return data


def unquote_lines(data: bytes) -> bytes | None:
    """Undo a spreadsheet's taking each line of a CSV file for one cell. None if it has not."""
    lines = _first_lines(data)
    quoted = [line for line in lines if _QUOTED_LINE.fullmatch(line.encode())]
    rows = [line for line in quoted if re.search(r"[\d\"][,;]|[,;][-\d]", line[1:])]
    if len(rows) < 2 or 2 * len(rows) <= len(lines):
        return None
    if all(_ONE_NUMBER.fullmatch(line) for line in rows) and not re.search("[,;]", lines[0]):
        return None
    if all(_ONE_NUMBER.fullmatch(line) for line in lines):
        return None
    return _QUOTED_LINE.sub(lambda line: line[1].replace(b'""', b'"'), data)


def _first_lines(data: bytes) -> list[str]:
    return [line.decode(errors="ignore") for line in data[:10_000].splitlines() if line.strip()]


def _plain_commas(data: bytes) -> bytes:
    """Take a Chinese keyboard's commas for commas."""
    lines = _first_lines(data)
    wide = sum("，" in line and not re.search(r'[;\t"]', line) for line in lines)
    if wide > max(1, sum("," in line for line in lines)):
        return data.replace("，".encode(), b",")
    return data


def _plain_spaces(data: bytes) -> bytes:
    """Take a Chinese keyboard's spaces, and a web page's no-break spaces, for spaces."""
    lines = _first_lines(data)
    odd = sum(bool(_ODD_SPACE.search(line)) and not re.search("[,;\t]", line) for line in lines)
    if 2 * odd > len(lines):
        return data.replace("\u3000".encode(), b"  ").replace("\xa0".encode(), b" ")
    return data


def _quote_names(data: bytes) -> bytes:
    """In "Ohio 1 2" over "New York 3 4", all the words before the numbers are one cell."""
    found = _NAME_THEN_NUMBERS.findall(data[:10_000])
    shapes = Counter(len(numbers.split()) for _, numbers in found)
    if 2 * len(found) <= len(_first_lines(data)):
        return data
    count = shapes.most_common(1)[0][0]
    if len({name.count(b" ") for name, numbers in found if len(numbers.split()) == count}) < 2:
        return data
    return _NAME_THEN_NUMBERS.sub(
        lambda row: b'"%s" %s' % row.groups() if len(row[2].split()) == count else row[0], data
    )
