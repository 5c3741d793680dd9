"""Names in a formula that stand for numbers."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import core
from core.formula import parse


@pytest.mark.parametrize(
    "formula",
    [
        "x*cos(c*x), c = 0.15π",
        "f(x) = a x cos(c x)，c＝0.15pi，a = 1",
        parse("x*cos(c*x)", constants={"c": 0.15 * math.pi}),
        parse("x*cos(θ x), θ = 3", constants={"theta": 0.15 * math.pi}),
    ],
    ids=str,
)
def test_dive_into_deep_learning_on_x_cos_cx(formula):
    run = core.descend(formula, [10], lr=2, max_steps=10, stop=core.Stop())
    assert run.path[-1, 0] == pytest.approx(-1.528166, abs=1e-6)
    assert core.descend(**run.settings).path.tolist() == run.path.tolist()


def test_without_a_value_a_name_is_a_variable():
    assert parse("x*cos(c*x)").variables == ("c", "x")


@given(st.floats(-9, 9), st.sampled_from([-2.0, 0.0, 1.0, 3.0]))
def test_derivatives_hold_for_any_value(a, k):
    formula = parse("a^2 x^2 - a*y + k*x*y", constants={"a": a, "k": k})
    assert formula.constants == {"a": a, "k": k}
    assert formula.gradients([[2, 3]])[0] == pytest.approx([4 * a * a + 3 * k, 2 * k - a])
    assert formula.hessians([[2, 3]])[0] == pytest.approx(np.array([[2 * a * a, k], [k, 0]]))
    exported = eval(formula.numpy_source().value, {"x": 2, "y": 3})
    assert exported == pytest.approx(4 * a * a - 3 * a + 6 * k)


@pytest.mark.parametrize("value", [0, 1, -2])
def test_a_constant_is_typeset_as_its_letter(value):
    formula = parse("c*x^2", constants={"c": value})
    assert (formula.latex, formula.gradient_latex) == ("c x^{2}", ("2 c x",))


@pytest.mark.parametrize(
    ("text", "constants", "kind"),
    [
        ("x^2, c = 1", None, "formula.constant_name"),
        ("e*x, e = 3", None, "formula.constant_name"),
        ("c*x, c = 1, c = 2", None, "formula.constant_name"),
        ("c*x, c = x", None, "formula.constant_value"),
        ("c*x, c =", None, "formula.unfinished"),
        ("c*x, c = 1,5", None, "formula.comma"),
        ("x/c", {"c": 0}, "formula.undefined"),
        ("x", {"x": 1}, "formula.no_variable"),
        ("c*x", {"c": math.nan}, "run.number"),
        ("c*x", {"c = 2, x": 1}, "formula.constants"),
        ("c*x", ["c"], "formula.constants"),
    ],
)
def test_a_mistake_is_named(text, constants, kind):
    with pytest.raises(core.InputError) as refusal:
        parse(text, constants=constants)
    assert refusal.value.kind == kind
