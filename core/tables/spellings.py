"""What a cell that is not a plain number may mean: missing, a date, or a dressed-up number."""

import zlib
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import scanner
from .dates import DATE_PATTERN
from .scanner import DATE, EMPTY, MISSING, NUMBER, TEXT

Texts: TypeAlias = Any  # a pyarrow array of strings
Mask = NDArray[np.bool_]

ALWAYS_MISSING = (
    *("", "?", "NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "-nan", "NaT"),
    *("NULL", "null", "Null", "\\N", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"),
    *("#NAME?", "#NULL!", "#Н/Д", "#NV", "？"),
)
# In a column of words these are categories.
MISSING_AMONG_NUMBERS = (
    *("-", "--", "–", "—", "－", ".", "..", "...", "…", "*", "/", "na", "None", "none", "nil"),
    *("missing", "Missing", "unknown", "Unknown", "无", "缺失", "暂无", "未知", "なし", "н/д"),
)
_MISSING = pa.array(ALWAYS_MISSING + MISSING_AMONG_NUMBERS, pa.large_string())

_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₩₹₽₺₪₫฿]|USD|EUR|GBP|CHF|CNY|RMB|JPY|Rs\.?"
_UNIT_LETTERS = r"a-zA-Z°µμа-яА-Я\x{3040}-\x{9fff}"
_DRESSED = (
    rf"^'?(?P<sign>[-+]?) ?(?P<outside>{_CURRENCY})? *(?P<open>\(?)(?P<before>{_CURRENCY})? *"
    r"(?P<digits>[-+]?[.,]?\d(?:[\d.,' ]*\d)?(?:[eED][-+]?\d+)?|-)(?P<minus>-?) *"
    rf"(?P<after>[%‰]|{_CURRENCY}|[{_UNIT_LETTERS}][{_UNIT_LETTERS}/.]{{0,7}}[23]?)?(?P<close>\)?)$"
)
# The mark between thousands, then the decimal mark. Groups of two are Indian: 1,00,000.
_GROUPED = (
    (r"^[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+|,\d{3})$", ",", "."),
    (r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+|\.\d{3})$", ".", ","),
    (r"^[-+]?[1-9]\d{0,2},(\d{2},)+\d{3}$", ",", "."),
)
_SPACED = r"^[-+]?[1-9]\d{0,2}([ ']\d{3})+([.,]\d+)?$"
_ACCOUNTING_ZERO = r"^[$€£¥] *-$|^- *€$"
WORD_UNIT = 1  # the bit of a unit's code that tells "kg" from "$"


def matches(texts: Texts, pattern: str) -> Mask:
    found: Mask = pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
    return found


def is_among(texts: Texts, choices: Texts) -> Mask:
    found: Mask = pc.is_in(texts, choices).to_numpy(zero_copy_only=False)
    return found


def long_numbers(texts: Texts) -> NDArray[np.float64]:
    """Round numbers of many digits correctly. One too large for a float is NaN."""
    digits = pc.replace_substring(pc.utf8_trim(texts, _CONTROLS), ",", ".")
    values = pc.cast(digits, pa.float64()).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)


_CONTROLS = "".join(map(chr, range(33)))


def interpret(texts: Texts) -> tuple[NDArray[np.uint8], NDArray[np.float64], NDArray[np.uint16]]:
    """The kind, the value and the code of the unit (0 for none) of each text."""
    kinds = np.full(len(texts), TEXT, np.uint8)
    values = np.full(len(texts), np.nan)
    units = np.zeros(len(texts), np.uint16)
    kinds[is_among(texts, _MISSING)] = MISSING
    kinds[pc.binary_length(texts).to_numpy() == 0] = EMPTY

    # No date or number begins with a word and ends in a digit, as "user_123" does, bar "May 5".
    figure = r"^[^a-zA-Z]*[0-9０-９]|^[A-Z][a-zA-Z]{0,8}[-$.,( ]+\d"
    rest = np.flatnonzero(matches(texts, f"{figure}|{_ACCOUNTING_ZERO}"))
    if len(rest):
        texts = _plain_forms(texts.take(rest))
        dates = matches(texts, DATE_PATTERN)
        kinds[rest[dates]] = DATE
        parts = pc.extract_regex(texts.filter(~dates), _DRESSED)
        numbers = rest[~dates][parts.is_valid().to_numpy(zero_copy_only=False)]
        if len(numbers):
            kinds[numbers], values[numbers], units[numbers] = _undress(parts.drop_null())
    return kinds, values, units


def _plain_forms(texts: Texts) -> Texts:
    """Full-width digits, no-break spaces and typeset signs become those of a keyboard."""
    if pc.all(pc.string_is_ascii(texts)).as_py():
        return texts
    # A power or a footnote's mark must not become one more digit: 10² is not 102. But m² is m2.
    texts = pc.replace_substring_regex(texts, r"(^|\PL)(\p{No})", r"\1^\2")
    texts = pc.utf8_normalize(texts, "NFKC")
    return pc.replace_substring(pc.replace_substring_regex(texts, "[−–]", "-"), "’", "'")


def _undress(parts: Any) -> tuple[NDArray[np.uint8], NDArray[np.float64], NDArray[np.uint16]]:
    def has(part: str) -> Mask:
        present: Mask = pc.binary_length(parts.field(part)).to_numpy() > 0
        return present

    digits = pc.replace_substring(parts.field("digits"), "D", "e")  # Fortran's
    digits = _without_groups(pc.if_else(pc.equal(digits, "-"), "0", digits))
    kinds, values = np.empty(len(parts), np.uint8), np.empty(len(parts))
    _, offsets, text = digits.buffers()
    scanner.read_numbers(
        np.frombuffer(memoryview(text).toreadonly(), np.uint8),
        np.frombuffer(offsets, np.int64).copy(),
        values,
        kinds,
    )
    long = kinds > TEXT
    values[long] = long_numbers(digits.filter(long))
    # Accountants write a loss as (5) or 5-.
    negative = has("open") | has("minus") | matches(parts.field("sign"), "-")
    values[negative] = -np.abs(values[negative])
    values[has("open") != has("close")] = np.nan
    kinds = np.where(np.isnan(values), TEXT, kinds & NUMBER).astype(np.uint8)

    nothing = pa.scalar("", pa.large_string())
    names = pc.binary_join_element_wise(*map(parts.field, ("outside", "before", "after")), nothing)
    names = names.dictionary_encode()
    words = ~matches(names.dictionary, rf"^([%‰]|{_CURRENCY})?$")
    codes = [zlib.crc32(name.lower().encode()) & 0xFFFE for name in names.dictionary.to_pylist()]
    return kinds, values, (np.array(codes) | words).astype(np.uint16)[names.indices.to_numpy()]


def _without_groups(digits: Texts) -> Texts:
    """Take out thousands marks that can be nothing else, but keep what they say of the decimal."""
    spaced = matches(digits, _SPACED)
    if spaced.any():
        digits = pc.if_else(spaced, pc.replace_substring_regex(digits, "[ ']", ""), digits)
    for pattern, group, decimal in _GROUPED:
        grouped = matches(digits, pattern)
        if grouped.any():
            bare = pc.replace_substring(digits, group, "")
            ending = pc.if_else(pc.match_substring(bare, decimal), "", decimal + "0")
            nothing = pa.scalar("", bare.type)
            bare = pc.binary_join_element_wise(bare, ending.cast(bare.type), nothing)
            digits = pc.if_else(grouped, bare, digits)
    return digits
