"""Runs written out as a NumPy script that repeats them.

Rules and schedules are quoted from their own source. What a person typed reaches the script only
as a string literal; a formula is written anew from its parsed graph.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ..fitting import Fit
from ..runs import Run
from . import fits, formulas
from .writing import Sheet, block

__all__ = ["Script", "write_script"]

_HEAD = (
    '''"""Gradient descent as Descent Lab ran it. Each run yields its start, then every step."""'''
)


class Script(NamedTuple):
    source: str
    tables: dict[str, pd.DataFrame]  # by file name: the CSV files that it reads from its folder


def write_script(runs: Sequence[tuple[str, Run | Fit]], inline: bool = True) -> Script:
    """One script for these labelled runs. With `inline`, a small table is written into it."""
    sheet = Sheet()
    for number, (label, run) in enumerate(runs, start=1):
        if isinstance(run, Fit):
            body = fits.write(sheet, run, label, inline)
        else:
            body = formulas.write(sheet, run, label)
        sheet.runs.append(block(f"def run_{number}():", body))
    calls = [f"for theta in run_{number}():\n    pass" for number in range(1, len(runs) + 1)]
    parts = [*sheet.parts, *sheet.runs, block('if __name__ == "__main__":', calls)]
    imports = ["import math"] if any("math." in part for part in parts) else []
    imports += ["from pathlib import Path"] if sheet.tables else []
    head = [_HEAD, "\n".join(imports), "import numpy as np"]
    return Script("\n\n\n".join(["\n\n".join(filter(None, head)), *parts]) + "\n", sheet.tables)
