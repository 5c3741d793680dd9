"""A tall table Z condensed into a few rows R with |Zv| = |Rv| for every v: the R of Z = QR.

The table comes a block at a time. A block lies on its side: each of its rows is a piece of one
column of the table.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from ...runtime.pool import POOL, THREADS
from .columns import Array

T = TypeVar("T")

MANY_BLOCKS = 16  # fewer are not worth handing to other threads
MANY_ROWS = 300_000  # nor are shorter columns
BLOCK_CELLS = 100_000  # a block stays in the processor's cache
# ZᵀZ squares the condition number. With its eigenvalues above the first of these, one pass keeps
# eleven digits; above the second, another pass restores them.
ONE_PASS, TWO_PASSES = 1e-5, 1e-12


def in_blocks(rows: Any, width: int, at_least: int = 2048) -> Iterator[Any]:
    size = max(BLOCK_CELLS // width, at_least)
    return (rows[i : i + size] for i in range(0, len(rows), size))


def on_each(work: Callable[[Any], T], blocks: Iterable[Any]) -> Iterator[T]:
    """The results in order, so that a sum of them is the same however many cores there are.

    `work` must not multiply matrices: see `products_on_each`.
    """
    blocks = list(blocks)
    return (POOL.map if len(blocks) >= MANY_BLOCKS and THREADS > 1 else map)(work, blocks)


def products_on_each(work: Callable[[Any], T], blocks: Iterable[Any]) -> Iterator[T]:
    """The same for work by BLAS, unless that has threads of its own, which would fight with ours.

    The launcher gives it none.
    """
    return (on_each if os.environ.get("OPENBLAS_NUM_THREADS") == "1" else map)(work, blocks)


def on_columns(work: Callable[[Any], T], columns: Iterable[Any], rows: int) -> Iterator[T]:
    """The results in order. Long columns are worked on side by side."""
    return (POOL.map if rows >= MANY_ROWS and THREADS > 1 else map)(work, columns)


def by_qr(blocks: Iterable[Array], width: int) -> Array:
    """Right for any table. R is square however few the rows."""
    condensed = np.zeros((width, width))
    for block in blocks:
        condensed[:] = np.linalg.qr(np.hstack([condensed.T, block]).T, mode="r")
    return condensed


def by_products(add_up: Callable[[Callable[[Array], Array]], Array]) -> Array | None:
    """From ZᵀZ: several times quicker, but None where the columns all but repeat one another.

    `add_up` sums a function over the blocks.
    """
    products = add_up(_square)
    lengths = np.sqrt(np.diag(products))
    least = np.linalg.eigvalsh(products / np.outer(lengths, lengths))[0] if lengths.all() else 0.0
    if least <= TWO_PASSES:
        return None
    condensed: Array = np.linalg.cholesky(products).T.astype(float)
    if least > ONE_PASS:
        return condensed
    # Z·R⁻¹ is nearly orthonormal, so its own products lose nothing.
    inverse = np.linalg.inv(condensed).T
    return np.linalg.cholesky(add_up(lambda block: _square(inverse @ block))).T @ condensed


def _square(block: Array) -> Array:
    return block @ block.T
