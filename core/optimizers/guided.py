"""One step of any rule that is guided by the whole objective, and not only by one gradient.

Such a rule keeps what it remembers in the rows of one array, `state`, with a column for each
coordinate. `dispatch` has the other rules.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import register_jitable

from ..runtime.jit import kernel
from . import searches, simplex
from .table import OPTIMIZERS, Optimizer

NEWTON, CONJUGATE_GRADIENT, BACKTRACKING, BFGS, NELDER_MEAD = (
    OPTIMIZERS[name].code
    for name in ("newton", "conjugate_gradient", "backtracking", "bfgs", "nelder_mead")
)

# The rows of `state`; α, β and the first simplex's size are repeated for every coordinate. From
# MATRIX on come the rows of BFGS's B, or the corners of the simplex and then their losses.
DIRECTION, OLD_GRADIENT, OLD_DIRECTION, ALPHA, BETA, FIRST_SIZE, MATRIX = range(7)

# What a step says of the run. While a simplex changes shape its best corner may stand still, and
# then no stop rule may judge by that step. Once it has collapsed, no move is left.
STEPPED, RESHAPED, COLLAPSED = range(3)

for _helper in (
    *(searches.line_search, searches.conjugate_gradient, searches.newton, searches.bfgs),
    *(simplex.beyond, simplex.rank, simplex.has_collapsed),
):
    register_jitable(error_model="numpy")(_helper)


def state_rows(optimizer: Optimizer, n: int) -> int:
    """How many rows of state any optimizer needs, for n coordinates."""
    if optimizer.takes_batches:
        return len(optimizer.state)
    return MATRIX + {BFGS: n, NELDER_MEAD: 2 * (n + 1)}.get(optimizer.code, 0)


@register_jitable
def simplex_in(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners and their losses, as views of the state."""
    middle = MATRIX + state.shape[1] + 1
    return state[MATRIX:middle], state[middle:, 0]


def _guided(inline: Callable[[Any], Any]) -> Any:
    search, backtracking = inline(searches.search), inline(searches.backtracking)
    first_simplex, nelder_mead = inline(simplex.first_simplex), inline(simplex.nelder_mead)

    def guided_step(
        code: int,
        objective: Callable[[Any, np.ndarray, np.ndarray], float],
        loss_at: simplex.LossAt,
        problem: Any,
        theta: np.ndarray,
        loss: float,
        g: np.ndarray,
        hessian: Any,
        lr: float,
        state: np.ndarray,
        knobs: Any,
    ) -> tuple[int, int]:
        """Step `theta` in place. Returns the points that it evaluated, and STEPPED or the like.

        The point that it steps to counts once, though the loop will evaluate it again. Only
        Newton's method reads `hessian`.
        """
        n, d = len(theta), state[DIRECTION]
        for i in range(n):
            state[OLD_DIRECTION, i] = d[i]
        if code == NELDER_MEAD:
            corners, losses = simplex_in(state)
            begins, outcome = state[ALPHA, 0] == 0, RESHAPED
            if begins:
                first_simplex(loss_at, problem, corners, losses, theta, loss, lr)
            tries = nelder_mead(loss_at, problem, corners, losses)[1] + n * begins
            for i in range(n):
                d[i], theta[i], state[ALPHA, i] = corners[0, i] - theta[i], corners[0, i], 1.0
                state[FIRST_SIZE, i] += lr * begins
                outcome = STEPPED if d[i] != 0 else outcome
            collapsed = simplex.has_collapsed(corners, state[FIRST_SIZE, 0])
            return tries, COLLAPSED if collapsed else outcome

        alpha, beta, tries = lr, 0.0, 1
        if code == NEWTON:
            searches.newton(g, d, hessian, knobs[0])
        elif code == BACKTRACKING:
            alpha, tries = backtracking(loss_at, problem, theta, loss, g, d, lr, knobs[0], knobs[1])
        else:
            if code == CONJUGATE_GRADIENT:
                beta = searches.conjugate_gradient(g, d, state[OLD_GRADIENT])
            elif code == BFGS:
                searches.bfgs(g, d, state[OLD_GRADIENT], state[ALPHA, 0], state[MATRIX:])
            else:
                searches.line_search(g, d)
            level = searches.ROUGHLY_LEVEL if code == BFGS else searches.LEVEL
            alpha, tries = search(objective, problem, theta, loss, g, d, lr, level)
        for i in range(n):
            theta[i] += alpha * d[i]
            state[ALPHA, i], state[BETA, i] = alpha, beta
        return max(tries, 1), STEPPED

    return inline(guided_step)


plain_guided_step = _guided(lambda function: function)
# Inlined, because a kernel that passes a function to another cannot be kept on disk.
guided_step = _guided(kernel(inline="always"))
