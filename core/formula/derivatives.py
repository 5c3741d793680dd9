"""The rules of differentiation, applied once to each node of a graph."""

from .algebra import Algebra
from .graph import Node, in_order


def differentiate(g: Algebra, roots: list[Node], variable: str) -> list[Node]:
    """The derivative of each root with respect to the variable."""
    slopes: dict[Node, Node] = {}
    for node in in_order(roots):
        inner = [slopes[arg] for arg in node.args]
        if all(slope.value == 0 for slope in inner):
            slopes[node] = g.number(1 if node.name == variable else 0)
        elif len(inner) == 1:
            slopes[node] = _chain_rule(g, node, *inner)
        else:
            slopes[node] = _binary_rule(g, node, *inner)
    return [slopes[root] for root in roots]


def _binary_rule(g: Algebra, node: Node, du: Node, dv: Node) -> Node:
    u, v = node.args
    match node.op:
        case "add":
            return g.add(du, dv)
        case "sub":
            return g.sub(du, dv)
        case "mul":
            return g.add(g.mul(du, v), g.mul(u, dv))
        case "div" | "ratio" if dv.value == 0:
            return g.div(du, v)
        case "div" | "ratio":
            return g.div(g.sub(g.mul(du, v), g.mul(u, dv)), g.mul(v, v))
        case "min" | "max":
            # At a tie each side counts half, as in PyTorch.
            above, below = g.make("step", g.sub(u, v)), g.make("step", g.sub(v, u))
            first, second = (above, below) if node.op == "max" else (below, above)
            return g.add(g.mul(first, du), g.mul(second, dv))
        case _:
            return _power_rule(g, node, du, dv)


def _power_rule(g: Algebra, node: Node, du: Node, dv: Node) -> Node:
    u, v = node.args
    if v.value is not None and v.value < 1:
        return g.div(g.mul(v, du), g.pow(u, g.neg(g.less_one(v))))
    by_base = g.mul(g.mul(v, g.pow(u, g.less_one(v))), du)
    if u.value == 0:
        return by_base
    return g.add(by_base, g.mul(g.mul(node, g.make("log", u)), dv))


def _chain_rule(g: Algebra, node: Node, du: Node) -> Node:
    (u,) = node.args
    one = g.number(1)
    match node.op:
        case "neg":
            return g.neg(du)
        case "abs":
            return g.mul(du, g.make("sign", u))
        case "sqrt":
            return g.div(du, g.mul(g.number(2), node))
        case "cbrt":
            return g.div(du, g.mul(g.number(3), g.mul(node, node)))
        case "exp":
            return g.mul(du, node)
        case "log":
            return g.div(du, u)
        case "log2" | "log10":
            return g.div(du, g.mul(u, g.make("log", g.number(int(node.op[3:])))))
        case "sin":
            return g.mul(du, g.make("cos", u))
        case "cos":
            return g.neg(g.mul(du, g.make("sin", u)))
        case "tan":
            return g.mul(du, g.add(one, g.mul(node, node)))
        case "asin" | "acos":
            slope = g.div(du, g.make("sqrt", g.sub(one, g.mul(u, u))))
            return slope if node.op == "asin" else g.neg(slope)
        case "atan":
            return g.div(du, g.add(one, g.mul(u, u)))
        case "sinh":
            return g.mul(du, g.make("cosh", u))
        case "cosh":
            return g.mul(du, g.make("sinh", u))
        case "tanh":
            return g.mul(du, g.sub(one, g.mul(node, node)))
        case _:  # sign and step are level on both sides
            return g.number(0)
