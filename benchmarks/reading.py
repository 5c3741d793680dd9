"""Bytes to a fit, against pandas.read_csv with scikit-learn.

    python -m benchmarks.reading [rows ...]

Each measurement has a process of its own, so that its peak memory is its own. Linux only.
"""

import io
import multiprocessing
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from sklearn.linear_model import LinearRegression, LogisticRegression

import core

# The columns of numbers besides the target. At full precision, a million rows of more columns
# would pass the limit on a file's size.
FILES = {"four decimals": 19, "full precision": 9, "mixed": 7, "logistic": 19}
TOWNS = ("Bergen", "Cork", "Lima", "New York", "Oslo", "Porto")
REPEATS = 3


def make_csv(kind, rows):
    """The last column is the target. A mixed file also has two of dates and two of words."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(FILES[kind], rows))
    columns = {f"x{i}": column for i, column in enumerate(numbers, 1)}
    target = random.normal(size=len(numbers)) @ numbers + random.normal(size=rows)
    if kind == "mixed":
        town = random.integers(len(TOWNS), size=rows)
        columns["day"] = np.datetime64("2020-01-01") + random.integers(1500, size=rows)
        columns["time"] = np.datetime64("2020-01-01", "s") + random.integers(10**8, size=rows)
        columns["town"] = np.array(TOWNS)[town]
        columns["member"] = np.array(["no", "yes"])[random.integers(2, size=rows)]
        target += town
    columns["y"] = target
    if kind == "logistic":
        columns["y"] = (target + 2 * random.logistic(size=rows) > 0).astype(int)
    if kind in ("four decimals", "logistic"):
        columns = {name: column.round(4) for name, column in columns.items()}
    return pd.DataFrame(columns).to_csv(index=False).encode()


def features(frame):
    return [name for name in frame if name not in ("day", "time", "y")]


def ours(data, kind):
    frame = core.read_table(data, "large.csv").frame
    read = time.perf_counter()
    model = "logistic" if kind == "logistic" else "linear"
    return read, core.fit(frame, target="y", features=features(frame), model=model).coefficients


def peer(data, kind):
    """It leaves the dates as text, which is the quicker way."""
    frame = pd.read_csv(io.BytesIO(data))
    read = time.perf_counter()
    model = LogisticRegression(C=np.inf) if kind == "logistic" else LinearRegression()
    inputs = frame[features(frame)]
    if kind == "mixed":
        inputs = pd.get_dummies(inputs, drop_first=True)
    return read, model.fit(inputs, frame["y"]).coef_.ravel()


def splitting(data, kind):
    """pyarrow by itself, on all the cores. No reader that is built on it can be quicker."""
    pyarrow.csv.read_csv(pyarrow.BufferReader(data))
    return time.perf_counter(), None


def memory(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(job, kind, path):
    """The best total time, its share of reading, the growth in memory, and the coefficients."""
    job(make_csv(kind, 1000), kind)  # imports and compiled code, as on a running server
    data = path.read_bytes()
    Path("/proc/self/clear_refs").write_text("5")  # the peak so far may be the compiler's
    before, times = memory("VmRSS"), []
    for _ in range(REPEATS):
        began = time.perf_counter()
        read, coefficients = job(data, kind)
        times.append((time.perf_counter() - began, read - began))
    return *min(times), (memory("VmHWM") - before) / 2**20, coefficients


def alone(job, kind, path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, job, kind, path).result()


def main():
    titles = ("bytes to fit, s", "of that reading, s", "peak memory, MB")
    print(" " * 25 + "".join(f"{title:>25}" for title in titles))
    print(f"{'rows':>9} {'file':<15}" + f"{'ours':>9}{'peer':>8}{'ratio':>8}" * 3, " pyarrow, s")
    for rows in list(map(int, sys.argv[1:])) or (100_000, 1_000_000):
        for kind in FILES:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "large.csv"
                path.write_bytes(make_csv(kind, rows))
                try:
                    mine = alone(ours, kind, path)
                except core.InputError as error:
                    print(f"{rows:>9,} {kind:<15}{error}")
                    continue
                theirs, floor = alone(peer, kind, path), alone(splitting, kind, path)[0]
            # scikit-learn stops a logistic fit early.
            slack = 1e-2 if kind == "logistic" else 1e-5
            np.testing.assert_allclose(mine[3][: FILES[kind]], theirs[3][: FILES[kind]], atol=slack)
            pairs = zip(mine[:3], theirs[:3], strict=True)
            cells = "".join(f"{a:>9.3g}{b:>8.3g}{b / a:>8.2f}" for a, b in pairs)
            print(f"{rows:>9,} {kind:<15}{cells}{floor:>12.3g}", flush=True)


if __name__ == "__main__":
    main()
