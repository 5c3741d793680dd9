"""Fits against scikit-learn and a NumPy loop: `python -m benchmarks.fitting`."""

import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.preprocessing import StandardScaler

import core
from core.datasets import DATASETS
from core.fitting import prepare, train

LR = 1e-3


def best_of(repeats, work):
    """The shortest time in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def report(what, ours, peer, name):
    print(f"{what:<52}{ours * 1e3:>11.3f}{peer * 1e3:>12.3f}{peer / ours:>8.1f}×  {name}")


def table(rows, columns):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns)) * random.uniform(1, 50, columns) + 10
    y = x @ random.normal(size=columns) + random.normal(size=rows)
    return pd.DataFrame(x).assign(y=y), list(range(columns))


def per_row(rows, columns, epochs, repeats):
    """Both get standardised rows, shuffle every epoch and take the same steps on ½(ŷ − y)²."""
    frame, features = table(rows, columns)
    problem = prepare(frame, "y", features, loss="half_mse")
    x, y = np.ascontiguousarray(problem.rows[:, 1:-1]), problem.rows[:, -1].copy()
    run = partial(train, problem, lr=LR, batch_size=1, epochs=epochs, stop=core.Stop())
    peer = SGDRegressor(penalty=None, learning_rate="constant", eta0=LR, max_iter=epochs, tol=None)
    run()
    ours, fit = best_of(repeats, run)
    theirs, _ = best_of(repeats, lambda: peer.fit(x, y))
    assert fit.run.steps == rows * epochs
    np.testing.assert_allclose(fit.run.path[-1, 1:], peer.coef_, atol=0.5)
    what = f"SGD epoch, {rows:,} × {columns} (mean of {epochs:,})"
    report(what, ours / epochs, theirs / epochs, "SGDRegressor")


def numpy_loop(frame, features, steps, lr):
    x = StandardScaler().fit_transform(frame[features].to_numpy())
    x, y = np.column_stack([np.ones(len(x)), x]), frame["y"].to_numpy()
    theta = np.zeros(x.shape[1])
    for _ in range(steps):
        theta -= lr * 2 / len(x) * (x.T @ (x @ theta - y))
    return theta


def large_table():
    frame, features = table(1_000_000, 20)
    run = partial(core.fit, frame, "y", features)
    ours, fit = best_of(3, lambda: run(lr=LR, epochs=1000, stop=core.Stop()))
    theirs, theta = best_of(1, lambda: numpy_loop(frame, features, 1000, LR))
    np.testing.assert_allclose(fit.run.path[-1], theta, rtol=1e-8)
    report("1,000 full-batch steps, 1,000,000 × 20, with set-up", ours, theirs, "NumPy loop")

    ours, _ = best_of(3, lambda: run().findings)
    theirs, _ = best_of(3, lambda: LinearRegression().fit(frame[features], frame["y"]))
    report("default fit and findings, 1,000,000 × 20", ours, theirs, "LinearRegression")

    tracemalloc.start()
    assert run().findings
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{'  its extra memory, in copies of the table':<52}{peak / frame.size / 8:>11.3f}")


def small_table():
    lesson = DATASETS["noisy_line"]
    frame, problem = lesson.frame, lesson.prepare()
    ours, _ = best_of(50, lambda: train(problem, **lesson.lesson))
    theirs, _ = best_of(5, lambda: numpy_loop(frame, ["x"], 1751, 0.01))
    report("a lesson's 1,751 steps on a prepared problem", ours, theirs, "NumPy loop")


if __name__ == "__main__":
    print(f"{'':<52}{'ours, ms':>11}{'peer, ms':>12}{'ratio':>9}")
    per_row(379, 13, epochs=10, repeats=15)  # so short a run measures the loss after every row
    per_row(379, 13, epochs=100, repeats=15)
    per_row(379, 13, epochs=1000, repeats=15)
    per_row(100_000, 20, epochs=5, repeats=5)
    per_row(1_000_000, 20, epochs=3, repeats=2)
    small_table()
    large_table()
