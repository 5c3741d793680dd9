"""Typed functions of up to ten variables: text → graph → derivatives → instructions."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..knobs import Knob, shown
from ..runtime.lazy import lazy
from .algebra import Algebra
from .assembly import assemble
from .derivatives import differentiate
from .evaluator import Floats, Program, tabulate
from .graph import Node
from .parser import MOST_VARIABLES, read, split
from .writing import to_latex, to_numpy

__all__ = ["DRAWN_VARIABLES", "MOST_VARIABLES", "Formula", "NumpySource", "parse"]

DRAWN_VARIABLES = 2  # a page, a map or a sweep takes no more

_CONSTANT = Knob(0.0, -1e300, 1e300)


class NumpySource(NamedTuple):
    """Python expressions in the formula's variables and `np`."""

    value: str
    gradient: tuple[str, ...]
    hessian: tuple[tuple[str, ...], ...]


class Formula:
    """A function with its derivatives. Points are (n, d) arrays; NaN marks undefined results.

    It keeps no graph: each lazy part reads the text again, so threads share nothing that changes.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.variables, nodes = _derive(text, order=1)
        self.program = assemble(self.variables, nodes)

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    @lazy
    def value_program(self) -> Program:
        return assemble(*_derive(self.text, order=0))

    @lazy
    def hessian_program(self) -> Program:
        return assemble(*_derive(self.text, order=2))

    @property
    def constants(self) -> dict[str, float]:
        return split(self.text).constants

    @lazy
    def latex(self) -> str:
        return to_latex(_derive(self.text, order=0, lettered=True)[1][0])

    @lazy
    def gradient_latex(self) -> tuple[str, ...]:
        return self.latex_with({})[1:]

    def latex_with(self, symbols: Mapping[str, str]) -> tuple[str, ...]:
        """The value and then each slope, with this LaTeX in place of some names."""
        _, parts = _derive(self.text, order=1, lettered=True)
        return tuple(to_latex(node, i > 0, symbols) for i, node in enumerate(parts))

    def values(self, points: ArrayLike) -> Floats:
        d = len(self.variables)
        return tabulate(*self.value_program, self._table(points), d, 1)[:, 0]

    def gradients(self, points: ArrayLike) -> Floats:
        d = len(self.variables)
        return tabulate(*self.program, self._table(points), d + 1, d)

    def hessians(self, points: ArrayLike) -> Floats:
        d = len(self.variables)
        flat = tabulate(*self.hessian_program, self._table(points), 2 * d + 1, d * d)
        return flat.reshape(-1, d, d)

    def numpy_source(self) -> NumpySource:
        d = len(self.variables)
        value, *slopes = map(to_numpy, _derive(self.text, order=2)[1])
        rows = [tuple(slopes[start : start + d]) for start in range(0, len(slopes), d)]
        return NumpySource(value, rows[0], tuple(rows[1:]))

    def _table(self, points: ArrayLike) -> Floats:
        refusal = InputError("formula.points", variables=", ".join(self.variables))
        try:
            table = np.require(points, np.float64, ["C", "W", "E"])
        except (TypeError, ValueError, OverflowError):
            raise refusal from None
        if table.ndim != 2 or table.shape[1] != len(self.variables):
            raise refusal
        return table


def _derive(text: str, order: int, lettered: bool = False) -> tuple[tuple[str, ...], list[Node]]:
    """The variables; and the value, then the gradient, then the Hessian row by row."""
    graph = Algebra()
    root, variables = read(graph, text, lettered=lettered)
    nodes = [root]
    if order >= 1:
        nodes += [differentiate(graph, [root], name)[0] for name in variables]
    if order >= 2:
        upper = [differentiate(graph, nodes[1 : j + 2], name) for j, name in enumerate(variables)]
        d = len(variables)
        nodes += [upper[max(i, j)][min(i, j)] for i in range(d) for j in range(d)]
    return variables, nodes


_remembered = lru_cache(maxsize=128)(Formula)


def parse(
    text: str | Formula, most: int = DRAWN_VARIABLES, constants: Mapping[str, float] | None = None
) -> Formula:
    """The formula that the text spells, or an InputError whose `position` counts from 1.

    It may have at `most` so many variables. `constants` gives values to other names in it, or
    new values to those that the text itself ends with, as in "x*cos(c*x), c = 0.5".
    """
    if not isinstance(text, str | Formula):
        raise InputError("formula.not_text", found=type(text).__name__, position=1)
    if constants is not None:
        text = _with_constants(text.text if isinstance(text, Formula) else text, constants)
    _check_variables(text.text if isinstance(text, Formula) else text, most)
    return text if isinstance(text, Formula) else _remembered(text)


def _with_constants(text: str, constants: Mapping[str, float]) -> str:
    """The text holds the values, so that whatever is kept or exported by it has them too."""
    if not isinstance(constants, Mapping):
        raise InputError("formula.constants", value=shown(constants))
    if not constants:
        return text
    function, _, values = split(text)
    for name, value in constants.items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError("formula.constants", value=shown(name))
        values[split(name).tokens[0].text] = _CONSTANT.check(name, value)  # "theta" is θ
    spelled = (f"{name} = {value!r}".removesuffix(".0") for name, value in values.items())
    return ", ".join([function, *spelled])


@lru_cache(maxsize=128)
def _check_variables(text: str, most: int) -> None:
    try:
        if len(_remembered(text).variables) <= most:
            return
    except InputError:
        pass
    read(Algebra(), text, most)  # which names the first fault under this limit
