"""Fits against scikit-learn and a NumPy loop: `python -m benchmarks.fitting`."""

import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDRegressor
from sklearn.preprocessing import StandardScaler

import core
from core.fitting import prepare, train
from core.fitting.samples.datasets import DATASETS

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
    """Both shuffle every epoch and take the same steps on ½(ŷ − y)²: from standardised rows, and
    from the raw frame. A verdict and the loss at each step are extra work that the peer never does.
    """
    frame, features = table(rows, columns)
    problem = prepare(frame, "y", features, loss="half_mse")
    x, y = np.ascontiguousarray(problem.rows[:, 1:-1]), problem.rows[:, -1].copy()
    settings = {"lr": LR, "batch_size": 1, "epochs": epochs, "stop": core.Stop()}
    run = partial(train, problem, **settings)
    peer = SGDRegressor(penalty=None, learning_rate="constant", eta0=LR, max_iter=epochs, tol=None)
    fit = run()
    theirs, _ = best_of(repeats, lambda: peer.fit(x, y))
    assert fit.run.steps == rows * epochs
    assert np.linalg.norm(fit.run.path[-1, 1:] - peer.coef_) < 0.1 * np.linalg.norm(peer.coef_)
    ours, _ = best_of(repeats, lambda: run().coefficients)
    report(f"SGD, {rows:,} × {columns}, epochs: {epochs:,}", ours, theirs, "SGDRegressor")
    ours, _ = best_of(repeats, lambda: run().run.verdict)
    report("  with its losses and verdict", ours, theirs, "SGDRegressor")

    whole = partial(core.fit, frame, "y", features, loss="half_mse", **settings)
    cells = frame[features]
    ours, _ = best_of(repeats, lambda: whole().coefficients)
    theirs, _ = best_of(repeats, lambda: peer.fit(StandardScaler().fit_transform(cells), y))
    report("  from the frame, by core.fit", ours, theirs, "StandardScaler, SGDRegressor")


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


def classes(rows, columns, count, alike=0.0):
    """From the frame to the verdict. The peer stops at about four digits unless it is asked for
    the nine that we go on to. `alike` is the correlation between the features.
    """
    random = np.random.default_rng(1)
    x = (1 - alike) ** 0.5 * random.normal(size=(rows, columns))
    x += alike**0.5 * random.normal(size=(rows, 1))
    scores = x @ random.normal(0, 0.35, (columns, count)) + random.gumbel(size=(rows, count))
    cells = pd.DataFrame(x * random.uniform(1, 50, columns) + 10)
    frame, model = cells.assign(y=scores.argmax(axis=1)), "logistic" if count == 2 else "softmax"

    def peer(**options):
        scaled = StandardScaler().fit_transform(cells)
        return LogisticRegression(C=np.inf, max_iter=1000, **options).fit(scaled, frame["y"])

    def judged(optimizer):
        fit = core.fit(frame, "y", list(cells), model=model, optimizer=optimizer)
        assert fit.run.verdict == "converged" and fit.findings
        return fit

    theirs, precise = best_of(2, peer)[0], best_of(1, partial(peer, tol=1e-10))[0]
    for optimizer in ("gd", "newton"):
        ours, fit = best_of(2, partial(judged, optimizer))
        how = f"{fit.run.steps} steps of {fit.plan.optimizer.name}"
        report(f"{model}, {rows:,} × {columns}, {how}", ours, theirs, "LogisticRegression")
        report("  against the same accuracy", ours, precise, "LogisticRegression(tol=1e-10)")


def small_table():
    lesson = DATASETS["noisy_line"]
    frame, problem = lesson.frame, lesson.prepare()
    ours, _ = best_of(50, lambda: train(problem, **lesson.lesson))
    theirs, _ = best_of(5, lambda: numpy_loop(frame, ["x"], 1751, 0.01))
    report("a lesson's 1,751 steps on a prepared problem", ours, theirs, "NumPy loop")


if __name__ == "__main__":
    print(f"{'':<52}{'ours, ms':>11}{'peer, ms':>12}{'ratio':>9}")
    for epochs in (1, 5, 10, 20, 50, 1000):
        per_row(379, 13, epochs, repeats=30)
    per_row(100_000, 20, epochs=5, repeats=5)
    per_row(1_000_000, 20, epochs=3, repeats=2)
    small_table()
    large_table()
    classes(1_000_000, 20, 2)
    classes(1_000_000, 8, 2, alike=0.6)
    classes(100_000, 10, 4)
