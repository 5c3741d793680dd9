"""A check of 10,000 steps on 1,000 rows, beside the time that the learner's own loop takes."""

import time
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from core.checking import check

ROWS, FEATURES, STEPS, REPEATS = 1000, 3, 10_000, 2
LR = 0.002
MODELS, BUGS = ("linear", "logistic"), ("right", "no_intercept", "unlisted")
HABITS = {
    "weights": "losses and weights",
    "losses": "losses",
    "random": "losses, from a random start",
}


def table(model):
    random = np.random.default_rng(0)
    X = random.normal(2, 1.5, size=(ROWS, FEATURES))
    y = X @ random.normal(size=FEATURES) + random.normal(size=ROWS)
    target = y if model == "linear" else 1.0 * (y > np.median(y))
    return pd.DataFrame(X).add_prefix("x").assign(y=target)


def loop(frame, model, bug, every, habit):
    X, y = np.c_[np.ones(ROWS), frame.iloc[:, :-1]], frame["y"].to_numpy()
    theta, lines = np.zeros(FEATURES + 1), []
    if habit == "random":
        theta = np.random.default_rng(1).uniform(-0.5, 0.5, FEATURES + 1)
    for step in range(STEPS):
        p = X @ theta if model == "linear" else 1 / (1 + np.exp(-X @ theta))
        if step % every == 0:
            each = (p - y) ** 2 / 2 if model == "linear" else -np.log(np.where(y, p, 1 - p))
            weights = ", theta = [" + " ".join(f"{weight:.8f}" for weight in theta) + "]"
            lines.append(f"step {step}: loss = {each.mean():.6f}" + weights * (habit == "weights"))
        gradient = X.T @ (p - y) / ROWS
        if bug == "no_intercept":
            gradient[0] = 0
        elif bug == "unlisted":
            gradient += 0.1 * theta
        theta = theta - LR * gradient
    return "\n".join(lines)


def seconds(work):
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def main():
    heads = f"{'model':9}{'loop':14}{'every':>5}  {'prints':28}{'its time':>8}{'check':>8}"
    print(heads, " verdict")
    for model, bug, every, habit in product(MODELS, BUGS, (1, 100), HABITS):
        frame = table(model)
        began = time.perf_counter()
        text = loop(frame, model, bug, every, habit)
        own = time.perf_counter() - began
        given = {"lr": LR, "printed": text, "model": model}
        taken, found = seconds(partial(check, frame, "y", list(frame)[:-1], **given))
        verdict = " ".join([found.verdict, *found.findings[0].figures.get("slips", found.slips)])
        row = f"{model:9}{bug:14}{every:5}  {HABITS[habit]:28}{own:7.2f}s{taken:7.2f}s"
        print(row, "", verdict, flush=True)


if __name__ == "__main__":
    main()
