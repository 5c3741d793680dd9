"""Values and derivatives, against NumPy and finite differences."""

import gc
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core.errors import InputError
from core.formula import parse
from core.formula.evaluator import evaluate, is_undefined, new_registers

# Each pattern keeps its argument inside the function's domain and away from its kinks.
# fmt: off
UNARY = [
    "-({})", "np.sin({})", "np.cos({})", "np.tanh({})", "np.arctan({})", "({})**2", "({})**3",
    "np.exp(np.sin({}))", "np.tan(np.sin({}))", "np.sinh(np.cos({}))", "np.cosh(np.sin({}))",
    "np.arcsin(np.sin({})/2)", "np.arccos(np.cos({})/3)", "np.log(1+({})**2)", "({})/6",
    "np.log2(2+np.sin({}))", "np.log10(2+np.cos({}))", "np.sqrt(1+({})**2)", "np.pi*({})",
    "np.cbrt(np.sin({})-2)", "np.abs(np.sin({})-2)", "(2+np.sin({}))**-2", "2**np.sin({})",
    "(2+np.sin({}))**(2/3)", "(2+np.sin({}))**2.5", "(2+np.sin({}))**(-1/2)", "0.3*({})",
]
BINARY = [
    "({})+({})", "({})-({})", "({})*({})", "({})/(2+np.sin({}))", "(2+np.cos({}))**np.sin({})",
    "np.maximum(np.sin({}), 3+np.sin({}))", "np.minimum(np.sin({}), 3+np.sin({}))",
]
# fmt: on
expressions = st.recursive(
    st.sampled_from(["x", "y", "x", "y", "x*y", "x/(1+y*y)", "2"]),
    lambda inner: (
        st.builds(str.format, st.sampled_from(UNARY), inner)
        | st.builds(str.format, st.sampled_from(BINARY), inner, inner)
    ),
    max_leaves=5,
)
POINTS = np.random.default_rng(0).uniform(-1, 1, (5, 2))


def in_numpy(source, points=POINTS):
    return eval(source, {"np": np}, dict(zip("xy", points.T, strict=False))) + 0 * points[:, 0]


def differences(function, points, h=1e-6):
    shifts = h * np.eye(points.shape[1])
    return np.stack([(function(points + s) - function(points - s)) / (2 * h) for s in shifts], -1)


def check(text):
    formula = parse(f"f(x, y) = {text}")
    values, gradients = formula.values(POINTS), formula.gradients(POINTS)
    hessians = formula.hessians(POINTS)
    close = {"rtol": 1e-5, "atol": 1e-6 * (1 + abs(values).max() + abs(gradients).max())}
    np.testing.assert_allclose(values, in_numpy(text), rtol=1e-10, atol=1e-12)
    np.testing.assert_allclose(gradients, differences(lambda p: in_numpy(text, p), POINTS), **close)
    np.testing.assert_allclose(hessians, differences(formula.gradients, POINTS), **close)

    source = formula.numpy_source()
    written = [source.value, *source.gradient, *source.hessian[0], *source.hessian[1]]
    np.testing.assert_allclose(
        np.column_stack([in_numpy(part) for part in written]),
        np.column_stack([values, gradients, hessians.reshape(-1, 4)]),
        rtol=1e-9,
        atol=1e-10,
    )


@pytest.mark.parametrize("pattern", UNARY + BINARY)
def test_each_rule_matches_numpy_and_finite_differences(pattern):
    check(pattern.format("x*y+x", "y*y-x"))


@settings(max_examples=200)
@given(expressions)
def test_any_expression_matches_numpy_and_finite_differences(text):
    assume(len(text) < 490 and text.count("(") < 30)
    check(text)


def test_the_typed_arithmetic_is_kept_to_the_last_bit():
    x = np.random.default_rng(1).uniform(-9, 9, 1000)
    formula = parse("(x - 2.5)**2 - 1")
    assert np.array_equal(formula.values(x[:, None]), (x - 2.5) ** 2 - 1)
    assert np.array_equal(formula.gradients(x[:, None])[:, 0], 2 * (x - 2.5))


def test_a_block_equals_its_points_one_by_one():
    formula = parse("sin(x y)/(1 + |x|) - exp(-y^2) + x^3")
    points = np.random.default_rng(2).normal(size=(600, 2))
    one_by_one = [formula.gradients([point])[0] for point in points]
    assert np.array_equal(formula.gradients(points), one_by_one)


@pytest.mark.parametrize("name", ["exp", "sin", "cos"])
def test_our_own_functions_are_the_c_librarys_to_the_last_place_or_two(name):
    random = np.random.default_rng(3)
    sizes = 10 ** random.uniform(-20, 8, 20_000) * random.choice([-1, 1], 20_000)
    zeros = np.arange(-60_000, 60_000, 97) * (np.pi / 2)
    x = np.concatenate([sizes, zeros, np.linspace(-760, 720, 5000), [0.0, 1e300]])
    formula = parse(f"{name}(x)")
    with np.errstate(over="ignore"):
        np.testing.assert_array_max_ulp(formula.values(x[:, None]), getattr(np, name)(x), 3)
    one_by_one = [formula.values([[each]])[0] for each in x[::20]]
    assert np.array_equal(formula.values(x[::20, None]), one_by_one)


def leaves_domain(text, x):
    code, constants = parse(text).program
    registers = new_registers(constants, 1)
    registers[0] = x
    evaluate(code, registers, 1)
    assert not np.isfinite(registers[1:3]).all()
    return is_undefined(code, registers, 0)


# fmt: off
OUTSIDE = [
    ("exp(ln x)", -1), ("sqrt(x)^2", -1), ("x/x", 0), ("1/(1/x)", 0), ("ln x", 0), ("x^-2", 0),
    ("0*ln x", -1), ("ln(x)^0", -1), ("max(1, ln x)", -1), ("sign(√x)", -1), ("x^1.5", -1),
    ("asin x", 2), ("ln x - ln x", -1), ("exp(-1/x^2)", 0), ("x^-0.5", 0),
]
# fmt: on


@pytest.mark.parametrize(("text", "x"), OUTSIDE)
def test_the_domain_is_kept(text, x):
    assert np.isnan(parse(text).values([[x]])[0])
    assert np.isnan(parse(text).gradients([[x]])).all()
    assert leaves_domain(text, x)


@pytest.mark.parametrize("text", ["x^2", "exp(x) - exp(x)", "sin(x^2)", "x^2/x^2", "√(x^2 - x^3)"])
def test_overflow_is_not_outside_the_domain(text):
    assert not leaves_domain(text, -1e200 if "√" in text else 1e200)


@pytest.mark.parametrize("text", ["ln(exp(x) + exp(2x))", "1/exp(x)"])
def test_underflow_is_not_outside_the_domain(text):
    assert not leaves_domain(text, -800)


@pytest.mark.parametrize(
    ("text", "point"),
    [("|x|", [0]), ("sqrt(x^2 + y^2)", [0, 0]), ("|x|^0.5", [0]), ("1/(1 + exp(-x))", [-800])],
)
def test_tips_and_far_tails_are_level(text, point):
    assert not parse(text).gradients([point]).any()


@pytest.mark.parametrize(
    "text",
    [
        "xy" * 250,
        "x/y/" * 124 + "x",
        "x^y^" * 15 + "x",
        "sin(x*" * 30 + "y" + ")" * 30,
        "".join(f"(x+{k}y)" for k in range(10, 81)),
        "max(" + ",".join(f"{k}xy" for k in range(10, 100)) + ")",
    ],
    ids=lambda text: text[:8],
)
def test_the_largest_formulas_stay_small(text):
    formula = parse(text)
    point = np.array([[1.001, 0.999]])
    assert len(formula.hessian_program.code) < 30 * 500
    assert all(len(latex) < 3000 for latex in formula.gradient_latex)
    source = formula.numpy_source().hessian[0][1]
    assert len(source) < 200_000
    assert in_numpy(source, point) == pytest.approx(formula.hessians(point)[0, 0, 1], rel=1e-6)


def test_a_thousand_formulas_leave_nothing_behind():
    def blocks_after(numbers):
        for k in numbers:
            formula = parse(f"(x - {k})^2 + sin({k}y)")
            assert formula.latex
            assert formula.hessians([[0, 0]])[0, 0, 0] == 2
        gc.collect()
        return sys.getallocatedblocks()

    with_full_cache = blocks_after(range(1000, 1200))
    assert blocks_after(range(2000, 3000)) - with_full_cache < 500


@pytest.mark.parametrize("points", [[1.0, 2.0], [[1.0]], "ab", [[1, 2], [3]], None, [[1j, 2]]])
def test_points_of_the_wrong_shape_are_refused(points):
    with pytest.raises(InputError, match="x, y"):
        parse("x + y").values(points)
