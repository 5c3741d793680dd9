"""A run on a formula, as the body of a function."""

from ..formula import parse
from ..optimizers.table import find_optimizer
from ..runs import Run
from ..schedules import find_schedule
from . import steps
from .writing import Sheet, block, literal, vector


def write(sheet: Sheet, run: Run, label: str) -> list[str]:
    given = run.settings
    optimizer, formula = find_optimizer(given["optimizer"]), parse(given["formula"])
    source, n = formula.numpy_source(), sheet.suffix("loss", formula)
    unpack = f"{', '.join(formula.variables)} = theta{'[0]' * (len(formula.variables) == 1)}"
    typed = f"# As typed: {formula.text!r}"
    sheet.add(block(f"def loss{n}(theta):", [typed, unpack, f"return {source.value}"]))
    sheet.add(block(f"def gradient{n}(theta):", [unpack, _array(source.gradient)]))
    if optimizer.needs_hessian:
        rows = tuple(f"[{', '.join(row)}]" for row in source.hessian)
        sheet.add(block(f"def hessian{n}(theta):", [unpack, _array(rows)]))

    sign = "-" if given["maximize"] else ""
    calls = steps.Calls(*(f"{sign}{name}{n}({{}})" for name in steps.Calls._fields))
    schedule = find_schedule(given["schedule"])
    rate = steps.rate(sheet, given["lr"], schedule, "t", given["max_steps"], calls)
    update = steps.update(sheet, optimizer, optimizer.settle(given["knobs"]), calls)
    before, slope = [f"theta = np.array({vector(run.path[0])})"], [f"g = gradient{n}(theta)"]
    if given["noise"]:
        before.append(f"random = np.random.default_rng({int(given['seed'])})")
        slope.append(f"g = g + {literal(given['noise'])} * random.standard_normal(len(theta))")
    if sign:
        slope.append("g = -g  # to climb is to descend the negated function")
    if not optimizer.uses_gradient:
        slope = []
    return [
        *before,
        *rate.before,
        *update.before,
        *steps.loop(run, [*rate.inside, *slope, *update.inside]),
        steps.report(label, run, f"loss{n}(theta)"),
    ]


def _array(items: tuple[str, ...]) -> str:
    if sum(map(len, items)) < 60:
        return f"return np.array([{', '.join(items)}], dtype=float)"
    return block("return np.array([", (f"{item}," for item in items)) + "\n], dtype=float)"
