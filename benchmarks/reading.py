"""Bytes to a linear fit, against pandas.read_csv and scikit-learn's LinearRegression.

Each measurement has a process of its own, so that its peak memory is its own. Linux only.
"""

import io
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.linear_model import LinearRegression

import core

FEATURES = [f"x{i}" for i in range(1, 20)]
REPEATS = 3


def make_csv(rows):
    random = np.random.default_rng(0)
    features = random.normal(size=(len(FEATURES), rows))
    target = random.normal(size=len(FEATURES)) @ features + random.normal(size=rows)
    table = pa.table([column.round(4) for column in (*features, target)], [*FEATURES, "y"])
    pyarrow.csv.write_csv(table, out := io.BytesIO())
    return out.getvalue()


def ours(data):
    frame = core.read_table(data, "large.csv").frame
    read = time.perf_counter()
    return read, core.fit(frame, target="y", features=FEATURES).coefficients


def peer(data):
    frame = pd.read_csv(io.BytesIO(data))
    read = time.perf_counter()
    return read, LinearRegression().fit(frame[FEATURES], frame["y"]).coef_


def memory(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(job, path):
    """The best total time, its share of reading, the growth in memory, and the coefficients."""
    job(make_csv(1000))  # imports and compiled code, as on a running server
    data = path.read_bytes()
    before, times = memory("VmRSS"), []
    for _ in range(REPEATS):
        began = time.perf_counter()
        read, coefficients = job(data)
        times.append((time.perf_counter() - began, read - began))
    return *min(times), memory("VmHWM") - before, coefficients


def alone(job, path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, job, path).result()


def main():
    print(f"{'rows':>9} {'':<22}{'ours':>8}{'peer':>8}{'peer/ours':>11}")
    totals = []
    for rows in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "large.csv"
            path.write_bytes(make_csv(rows))
            mine, theirs = alone(ours, path), alone(peer, path)
        np.testing.assert_allclose(mine[3], theirs[3], rtol=1e-6)
        table = rows * 20 * 8
        measures = ("bytes to fit, s", 1), ("of that reading, s", 1), ("peak memory / table", table)
        for (label, unit), a, b in zip(measures, mine, theirs, strict=False):
            print(f"{rows:>9,} {label:<22}{a / unit:>8.3f}{b / unit:>8.3f}{b / a:>11.2f}")
        totals.append(mine[0])
    print(f"Ten times the rows take {totals[1] / totals[0]:.1f} times as long.")


if __name__ == "__main__":
    main()
