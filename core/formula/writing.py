"""Writes a graph out again: as LaTeX for the page, and as NumPy for an exported script."""

from collections.abc import Mapping
from typing import NamedTuple

from .graph import Node, in_order
from .tokens import GREEK

# How tightly a piece of text holds together.
SUM, NEGATIVE, PRODUCT, POWER, ATOM = range(5)

# Written out in full, the derivative of a long formula can run to megabytes.
LONGEST_DERIVATIVE = 1200
LONGEST_NUMPY = 300

_LATEX_LETTERS = {letter: f"\\{name} " for name, letter in GREEK.items()}
_LATEX_NAMES = {
    "log": r"\ln",
    "log2": r"\log_{2}",
    "log10": r"\log_{10}",
    "asin": r"\arcsin",
    "acos": r"\arccos",
    "atan": r"\arctan",
    "sign": r"\operatorname{sign}",
    "step": r"\operatorname{step}",
}
_NUMPY_NAMES = {
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "min": "minimum",
    "max": "maximum",
    "π": "pi",
}
_NUMPY_SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "ratio": "/"}


class Piece(NamedTuple):
    text: str
    binding: int


def to_latex(root: Node, abridged: bool = False, symbols: Mapping[str, str] | None = None) -> str:
    """With `abridged`, a part too long for any screen is shown as dots.

    `symbols` has the LaTeX of any name that is not to be written as itself.
    """
    pieces: dict[Node, Piece] = {}
    for node in in_order([root]):
        if symbols and node.op == "symbol" and node.name in symbols:
            pieces[node] = Piece(symbols[node.name], ATOM)
            continue
        parts = [pieces[arg] for arg in node.args]
        if abridged:
            dots = Piece(r"(\cdots)", ATOM)
            parts = [dots if len(part.text) > LONGEST_DERIVATIVE else part for part in parts]
        pieces[node] = _latex(node, parts)
    return pieces[root].text.strip()


def latex_name(name: str) -> str:
    letter = _LATEX_LETTERS.get(name[0], name[0])
    return f"{letter.strip()}_{{{name[1:]}}}" if name[1:] else letter


def _latex(node: Node, parts: list[Piece]) -> Piece:
    def wrap(part: Piece, binding: int) -> str:
        return part.text if part.binding >= binding else rf"\left({part.text}\right)"

    if node.op == "number":
        digits, _, exponent = f"{node.value:.12g}".partition("e")
        if not exponent:
            return Piece(digits, ATOM)
        scale = f"10^{{{int(exponent)}}}"
        return Piece(scale, POWER) if digits == "1" else Piece(rf"{digits} \cdot {scale}", PRODUCT)
    if node.op == "symbol":
        return Piece(latex_name(node.name), ATOM)
    a, b = parts[0], parts[-1]
    match node.op:
        case "add":
            return Piece(f"{a.text} + {wrap(b, PRODUCT if b.text[0] == '-' else SUM)}", SUM)
        case "sub":
            return Piece(f"{a.text} - {wrap(b, PRODUCT)}", SUM)
        case "neg":
            return Piece(f"-{wrap(a, PRODUCT)}", NEGATIVE)
        case "mul":
            right = wrap(b, PRODUCT)
            # Side by side, 2 and 3 would read as 23, and 2 and ½ as two and a half.
            # And x x would read as one name, or as a slip.
            misread = right[0].isdigit() or right.startswith(r"\frac") or _repeats_letter(node)
            dot = r" \cdot " if misread else " "
            binding = NEGATIVE if a.binding == NEGATIVE else PRODUCT
            return Piece(f"{wrap(a, NEGATIVE).rstrip()}{dot}{right}", binding)
        case "div" | "ratio":
            return Piece(rf"\frac{{{a.text}}}{{{b.text}}}", PRODUCT)
        case "pow":
            return Piece(f"{wrap(a, ATOM).rstrip()}^{{{b.text}}}", POWER)
        case "exp":
            return Piece(f"e^{{{a.text}}}", POWER)
        case "abs":
            return Piece(rf"\left|{a.text}\right|", ATOM)
        case "sqrt" | "cbrt":
            return Piece(rf"\sqrt{'[3]' if node.op == 'cbrt' else ''}{{{a.text}}}", POWER)
    name = _LATEX_NAMES.get(node.op, f"\\{node.op}")
    return Piece(rf"{name}\left({', '.join(part.text for part in parts)}\right)", POWER)


def _repeats_letter(product: Node) -> bool:
    """Whether one symbol stands on both sides of this multiplication."""
    left, right = product.args
    while left.op in ("mul", "neg"):
        left = left.args[-1]
    while right.op in ("mul", "pow"):
        right = right.args[0]
    return left is right and left.op == "symbol"


def to_numpy(root: Node) -> str:
    """One Python expression. A very long one names its parts first: (_1 := …, _1 * _1)[-1]."""
    pieces: dict[Node, Piece] = {}
    named: list[str] = []
    for node in in_order([root]):
        pieces[node] = _numpy(node, [pieces[arg] for arg in node.args])
        if len(pieces[node].text) > LONGEST_NUMPY and node is not root:
            named.append(f"_{len(named) + 1} := {pieces[node].text}")
            pieces[node] = Piece(f"_{len(named)}", ATOM)
    return f"({', '.join(named)}, {pieces[root].text})[-1]" if named else pieces[root].text


def _numpy(node: Node, parts: list[Piece]) -> Piece:
    def wrap(part: Piece, binding: int) -> str:
        return part.text if part.binding >= binding else f"({part.text})"

    name = _NUMPY_NAMES.get(node.name or node.op, node.name or node.op)
    if node.op == "number":
        return Piece(repr(node.value).removesuffix(".0"), ATOM)
    if node.op == "symbol":
        return Piece(node.name if node.value is None else f"np.{name}", ATOM)
    a, b = parts[0], parts[-1]
    match node.op:
        case "add" | "sub":
            return Piece(f"{a.text} {_NUMPY_SIGNS[node.op]} {wrap(b, PRODUCT)}", SUM)
        case "mul" | "div" | "ratio":
            return Piece(f"{wrap(a, NEGATIVE)} {_NUMPY_SIGNS[node.op]} {wrap(b, POWER)}", PRODUCT)
        case "neg":
            return Piece(f"-{wrap(a, PRODUCT)}", NEGATIVE)
        case "pow":
            return Piece(f"{wrap(a, ATOM)}**{wrap(b, ATOM)}", POWER)
        case "step":
            return Piece(f"np.heaviside({a.text}, 0.5)", ATOM)
    return Piece(f"np.{name}({', '.join(part.text for part in parts)})", ATOM)
