"""The engine against a NumPy loop and against optax. Needs `pip install optax`.

Our times always include the verdicts, and for a single run its record and finding; the peers
compute none of these. Each pair takes turns, and the best time of each is shown.
"""

import itertools
import time

import jax
import jax.numpy as jnp
import numpy as np
import optax

import core

jax.config.update("jax_enable_x64", True)

SURFACES = {
    "Himmelblau": (
        "(x^2 + y - 11)^2 + (x + y^2 - 7)^2",
        lambda p: (p[0] ** 2 + p[1] - 11) ** 2 + (p[0] + p[1] ** 2 - 7) ** 2,
    ),
    "Rosenbrock": (
        "(1 - x)^2 + 100(y - x^2)^2",
        lambda p: (1 - p[0]) ** 2 + 100 * (p[1] - p[0] ** 2) ** 2,
    ),
    "a wider banana": (
        "(2 - x)^2 + 40(y - x^2)^2",
        lambda p: (2 - p[0]) ** 2 + 40 * (p[1] - p[0] ** 2) ** 2,
    ),
    "Beale": (
        "(1.5 - x + xy)^2 + (2.25 - x + xy^2)^2 + (2.625 - x + xy^3)^2",
        lambda p: sum(
            (c - p[0] + p[0] * p[1] ** k) ** 2 for k, c in ((1, 1.5), (2, 2.25), (3, 2.625))
        ),
    ),
    "a quadratic": ("x^2 + xy + 5y^2", lambda p: p[0] ** 2 + p[0] * p[1] + 5 * p[1] ** 2),
    "smooth Ackley": (
        "-20 exp(-0.2 sqrt(x^2 + y^2 + 1)) - exp((cos(2πx) + cos(2πy)) / 2)",
        lambda p: (
            -20 * jnp.exp(-0.2 * jnp.sqrt(p[0] ** 2 + p[1] ** 2 + 1))
            - jnp.exp((jnp.cos(2 * np.pi * p[0]) + jnp.cos(2 * np.pi * p[1])) / 2)
        ),
    ),
}
START = np.array([-1.2, 1.0])


def beale_gradient(x, y):
    a, b, c = 1.5 - x + x * y, 2.25 - x + x * y**2, 2.625 - x + x * y**3
    by_x = a * (y - 1) + b * (y**2 - 1) + c * (y**3 - 1)
    return 2 * by_x, 2 * x * (a + 2 * b * y + 3 * c * y**2)


def ackley_gradient(x, y):
    radius = np.sqrt(x * x + y * y + 1)
    bowl = 4 * np.exp(-0.2 * radius) / radius
    ripple = np.pi * np.exp((np.cos(2 * np.pi * x) + np.cos(2 * np.pi * y)) / 2)
    return bowl * x + ripple * np.sin(2 * np.pi * x), bowl * y + ripple * np.sin(2 * np.pi * y)


GRADIENTS = {
    "Rosenbrock": lambda x, y: (-2 * (1 - x) - 400 * x * (y - x * x), 200 * (y - x * x)),
    "Beale": beale_gradient,
    "a quadratic": lambda x, y: (2 * x + y, x + 10 * y),
    "smooth Ackley": ackley_gradient,
}


def numpy_adam(gradient, start, lr, steps):
    """The loop that a learner would write, keeping the path."""
    theta, m, v = start, np.zeros(2), np.zeros(2)
    path = [theta]
    for t in range(1, steps + 1):
        g = np.array(gradient(*theta))
        m = 0.9 * m + 0.1 * g
        v = 0.999 * v + 0.001 * g * g
        theta = theta - lr * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        path.append(theta)
    return np.array(path)


def optax_run(loss, optimizer, steps, keep_path=False):
    def step(carried, _):
        theta, state = carried
        update, state = optimizer.update(jax.grad(loss)(theta), state)
        theta = optax.apply_updates(theta, update)
        return (theta, state), theta if keep_path else None

    def run(start):
        (final, _), path = jax.lax.scan(step, (start, optimizer.init(start)), length=steps)
        return path if keep_path else final

    return run


def compare(task, peer, ours, theirs, rounds=7):
    """Both return points, which must agree: the two did the same job."""
    gaps = np.abs(ours() - np.asarray(theirs())).max(axis=1)
    assert np.median(gaps) < 1e-3, task
    best = [np.inf, np.inf]
    for _ in range(rounds):
        for side, job in enumerate((ours, theirs)):
            began = time.perf_counter()
            np.asarray(job())
            best[side] = min(best[side], time.perf_counter() - began)
    print(f"{task:60}{best[0] * 1e3:9.2f}{best[1] * 1e3:10.2f}{best[1] / best[0]:8.1f}  {peer}")


def compare_runs(task, surface, start):
    compare(
        f"10,000 Adam steps, {task}",
        "NumPy loop",
        lambda: core.descend(SURFACES[surface][0], start, "adam", 0.01, 10_000, core.Stop()).path,
        lambda: numpy_adam(GRADIENTS[surface], start, 0.01, 10_000),
    )


def compare_sweeps(task, surface, starts, optimizer, lr, steps, stop):
    text, loss = SURFACES[surface]
    rule = optax.adam(lr) if optimizer == "adam" else optax.sgd(lr)
    theirs, on_device = jax.jit(jax.vmap(optax_run(loss, rule, steps))), jax.device_put(starts)
    compare(
        f"{task}, {surface}",
        "optax, warmed up",
        lambda: core.sweep(text, starts, lr, optimizer, steps, stop).final,
        lambda: theirs(on_device),
    )


def main():
    rosenbrock, rosenbrock_loss = SURFACES["Rosenbrock"]
    print(f"{'':60}{'ours ms':>9}{'peer ms':>10}{'ratio':>8}")
    for surface in GRADIENTS:
        compare_runs(surface, surface, np.array([1.0, 1.0]) if surface == "Beale" else START)
    compare_runs("Beale, ending short", "Beale", START)
    compare(
        "10,000 Adam steps, Rosenbrock as a Python function",
        "NumPy loop",
        lambda: (
            core.descend(
                rosenbrock_loss,
                START,
                "adam",
                0.01,
                10_000,
                core.Stop(),
                gradient=lambda p: GRADIENTS["Rosenbrock"](*p),
            ).path
        ),
        lambda: numpy_adam(GRADIENTS["Rosenbrock"], START, 0.01, 10_000),
        3,
    )

    starts = np.random.default_rng(0).uniform(-4, 4, (10_000, 2))
    for surface in SURFACES:
        task = "10,000 starts × 500 Adam steps"
        compare_sweeps(task, surface, starts, "adam", 0.05, 500, core.Stop())

    axis = np.linspace(-5, 5, 200)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    for surface, optimizer, lr in (
        ("Himmelblau", "adam", 0.1),
        ("Himmelblau", "gd", 0.005),
        ("a quadratic", "gd", 0.1),
        ("smooth Ackley", "gd", 0.01),
    ):
        task = f"200×200 basins, up to 1,000 {optimizer} steps"
        compare_sweeps(task, surface, grid, optimizer, lr, 1000, None)

    shifts = itertools.count(1)  # a new constant makes a formula that neither side has met

    def ours_anew():
        text = f"{rosenbrock} + {next(shifts)}"
        return core.descend(text, START, "adam", 0.01, 10_000, core.Stop()).path[1:]

    def theirs_anew():
        shift = next(shifts)
        run = optax_run(lambda p: rosenbrock_loss(p) + shift, optax.adam(0.01), 10_000, True)
        return jax.jit(run)(START)

    compare(
        "A new formula, to its first 10,000 steps", "optax, compiling", ours_anew, theirs_anew, 3
    )


if __name__ == "__main__":
    main()
