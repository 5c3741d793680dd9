"""The table of optimizers. To add one, write its rule in `rules.py` and its entry here."""

from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..knobs import Knob, shown
from . import rules, searches, simplex
from .optimizer import Optimizer

__all__ = ["LR", "OPTIMIZERS", "PLAIN_DESCENT", "Optimizer", "find_optimizer"]

LR = Knob(0.01, 1e-300, 1e300)


def _memory(default: float) -> Knob:
    return Knob(default, 0.0, 0.999999)  # at 1 an average would never move


def _epsilon(default: float) -> Knob:
    return Knob(default, 1e-300, 1.0)


_MOMENTUM: dict[str, Any] = {
    "lr": 0.01,
    "gain": lambda gamma: 1 / (1 - gamma),
    "memory": lambda gamma: 2 / (1 - gamma),
    "state": ("v",),
    "carries": "v",
    "momentum_knob": "gamma",
    "knobs": {"gamma": _memory(0.9)},
}
_HEAVY_BALL: dict[str, Any] = {**_MOMENTUM, "stability": lambda gamma: 2 * (1 + gamma)}
_ADAM = {"beta1": _memory(0.9), "beta2": _memory(0.999), "eps": _epsilon(1e-8)}

_M = r"m \leftarrow \beta_1 m + (1 - \beta_1)\,g"
_V = r"v \leftarrow \beta_2 v + (1 - \beta_2)\,g^2"
_HATS = r"\hat m = \frac{m}{1 - \beta_1^t}, \quad \hat v = \frac{v}{1 - \beta_2^t}"
_ADAM_STEP = r"\theta \leftarrow \theta - \frac{\eta}{\sqrt{\hat v} + \varepsilon}\,\hat m"
_SEARCH = r"\alpha = \arg\min_{\alpha} J(\theta + \alpha d)"
_ALONG = r"\theta \leftarrow \theta + \alpha d"

_M_WORKED = "m = {beta1} × {m_old} + (1 − {beta1}) × {g} = {m}"
_V_WORKED = "v = {beta2} × {v_old} + (1 − {beta2}) × {g}² = {v}"
_M_HAT_WORKED = "m̂ = {m} / (1 − {beta1}^{t}) = {m_hat}"
_V_HAT_WORKED = "v̂ = {v} / (1 − {beta2}^{t}) = {v_hat}"
_ADAM_WORKED = "θ = {theta} − {lr} / (√{v_hat} + {eps}) × {m_hat} = {theta_next}"
_ALONG_WORKED = "θ = {theta} + {alpha} × {d} = {theta_next}"

_ENTRIES = (
    Optimizer(
        rules.gd,
        lr=0.01,
        stability=lambda: 2.0,
        equations=(r"\theta \leftarrow \theta - \eta\,g",),
        worked=("θ = {theta} − {lr} × {g} = {theta_next}",),
    ),
    Optimizer(
        rules.momentum,
        **_HEAVY_BALL,
        equations=(r"v \leftarrow \gamma v + \eta\,g", r"\theta \leftarrow \theta - v"),
        worked=("v = {gamma} × {v_old} + {lr} × {g} = {v}", "θ = {theta} − {v} = {theta_next}"),
    ),
    Optimizer(
        rules.nesterov,
        **_MOMENTUM,
        stability=lambda gamma: 2 * (1 + gamma) / (1 + 2 * gamma),
        equations=(
            r"v \leftarrow \gamma v + g",
            r"\theta \leftarrow \theta - \eta\,(g + \gamma v)",
        ),
        worked=(
            "v = {gamma} × {v_old} + {g} = {v}",
            "θ = {theta} − {lr} × ({g} + {gamma} × {v}) = {theta_next}",
        ),
    ),
    Optimizer(
        rules.adagrad,
        lr=0.5,
        state=("G",),
        adaptive=True,
        stride=1.0,
        rests=True,
        slows_itself=True,
        eps_power=2,
        knobs={"eps": _epsilon(1e-8)},
        equations=(
            r"G \leftarrow G + g^2",
            r"\theta \leftarrow \theta - \frac{\eta}{\sqrt{G + \varepsilon}}\,g",
        ),
        worked=(
            "G = {G_old} + {g}² = {G}",
            "θ = {theta} − {lr} / √({G} + {eps}) × {g} = {theta_next}",
        ),
    ),
    Optimizer(
        rules.rmsprop,
        lr=0.01,
        state=("v",),
        adaptive=True,
        stride=0.02,
        short_memory=(("alpha",), 100),
        knobs={"alpha": _memory(0.99), "eps": _epsilon(1e-8)},
        equations=(
            r"v \leftarrow \alpha v + (1 - \alpha)\,g^2",
            r"\theta \leftarrow \theta - \frac{\eta}{\sqrt{v} + \varepsilon}\,g",
        ),
        worked=(
            "v = {alpha} × {v_old} + (1 − {alpha}) × {g}² = {v}",
            "θ = {theta} − {lr} / (√{v} + {eps}) × {g} = {theta_next}",
        ),
    ),
    Optimizer(
        rules.adadelta,
        lr=1.0,
        state=("v", "u"),
        adaptive=True,
        rests=True,
        slows_itself=True,
        grows_from_eps=True,
        eps_power=2,
        short_memory=(("rho",), 100),
        knobs={"rho": _memory(0.9), "eps": _epsilon(1e-6)},
        equations=(
            r"v \leftarrow \rho v + (1 - \rho)\,g^2",
            r"\Delta = \frac{\sqrt{u + \varepsilon}}{\sqrt{v + \varepsilon}}\,g",
            r"u \leftarrow \rho u + (1 - \rho)\,\Delta^2",
            r"\theta \leftarrow \theta - \eta\,\Delta",
        ),
        worked=(
            "v = {rho} × {v_old} + (1 − {rho}) × {g}² = {v}",
            "r = √({u_old} + {eps}) / √({v} + {eps}) = {ratio}",
            "u = {rho} × {u_old} + (1 − {rho}) × ({ratio} × {g})² = {u}",
            "θ = {theta} − {lr} × {ratio} × {g} = {theta_next}",
        ),
    ),
    Optimizer(
        rules.adam,
        lr=0.1,
        state=("m", "v"),
        carries="m",
        momentum_knob="beta1",
        adaptive=True,
        knobs=_ADAM,
        equations=(_M, _V, _HATS, _ADAM_STEP),
        worked=(_M_WORKED, _V_WORKED, _M_HAT_WORKED, _V_HAT_WORKED, _ADAM_WORKED),
    ),
    Optimizer(
        rules.adamw,
        lr=0.1,
        state=("m", "v"),
        carries="m",
        momentum_knob="beta1",
        adaptive=True,
        knobs=_ADAM | {"weight_decay": Knob(0.01, 0.0, 10.0)},
        equations=(r"\theta \leftarrow (1 - \eta\lambda)\,\theta", _M, _V, _HATS, _ADAM_STEP),
        worked=(
            "θ = {theta} × (1 − {lr} × {weight_decay}) = {shrunk}",
            *(_M_WORKED, _V_WORKED, _M_HAT_WORKED, _V_HAT_WORKED),
            _ADAM_WORKED.replace("{theta}", "{shrunk}"),
        ),
    ),
    Optimizer(
        rules.amsgrad,
        lr=0.1,
        state=("m", "v", "v_max"),
        carries="m",
        momentum_knob="beta1",
        adaptive=True,
        rests=True,
        knobs=_ADAM,
        equations=(
            *(_M, _V, r"v_{\max} \leftarrow \max(v_{\max}, v)"),
            _HATS.replace("{v}", r"{v_{\max}}"),
            _ADAM_STEP,
        ),
        worked=(
            *(_M_WORKED, _V_WORKED, _M_HAT_WORKED),
            "v̂ = max({v_max_old}, {v}) / (1 − {beta2}^{t}) = {v_hat}",
            _ADAM_WORKED,
        ),
    ),
    Optimizer(
        rules.nadam,
        lr=0.1,
        state=("m", "v", "c"),
        carries="m",
        momentum_knob="beta1",
        adaptive=True,
        knobs=_ADAM | {"momentum_decay": Knob(0.004, 0.0, 1.0)},
        equations=(
            *(r"\mu_t = \beta_1 \left(1 - \tfrac12\, 0.96^{\,t\psi}\right)", _M, _V),
            r"\hat m = \frac{\mu_{t+1}\, m}{1 - \mu_1 \cdots \mu_{t+1}}"
            r" + \frac{(1 - \mu_t)\, g}{1 - \mu_1 \cdots \mu_t},"
            r" \quad \hat v = \frac{v}{1 - \beta_2^t}",
            _ADAM_STEP,
        ),
        worked=(
            *(_M_WORKED, _V_WORKED),
            "m̂ = {mu_next} × {m} / {c_next} + (1 − {mu}) × {g} / {c} = {m_hat}",
            *(_V_HAT_WORKED, _ADAM_WORKED),
        ),
    ),
    Optimizer(
        rules.radam,
        lr=0.1,
        state=("m", "v"),
        carries="m",
        momentum_knob="beta1",
        adaptive=True,
        stride=0.5,
        starts_plain=True,
        knobs=_ADAM,
        equations=(
            *(_M, _V, _HATS),
            r"\rho_\infty = \frac{2}{1 - \beta_2} - 1,"
            r" \quad \rho = \rho_\infty - \frac{2t\beta_2^t}{1 - \beta_2^t}",
            r"r = \sqrt{\frac{(\rho - 4)(\rho - 2)\rho_\infty}"
            r"{(\rho_\infty - 4)(\rho_\infty - 2)\rho}}",
            r"\theta \leftarrow \theta - \begin{cases} \eta\,r\,\hat m / \sqrt{\hat v} & \rho > 5"
            r" \\ \eta\,\hat m & \rho \le 5 \end{cases}",
        ),
        worked=(
            *(_M_WORKED, _V_WORKED, _M_HAT_WORKED),
            "θ = {theta} − {rate} × {m_hat} = {theta_next}",
        ),
    ),
    Optimizer(
        rules.lion,
        lr=0.01,
        state=("m",),
        carries="m",
        momentum_knob="beta1",
        adaptive=True,
        stride=0.01,
        short_memory=(("beta1", "beta2"), 500),
        knobs={"beta1": _memory(0.9), "beta2": _memory(0.99), "weight_decay": Knob(0.0, 0.0, 10.0)},
        equations=(
            r"c = \beta_1 m + (1 - \beta_1)\,g",
            r"\theta \leftarrow \theta - \eta\,(\operatorname{sign} c + \lambda\theta)",
            r"m \leftarrow \beta_2 m + (1 - \beta_2)\,g",
        ),
        worked=(
            "c = {beta1} × {m_old} + (1 − {beta1}) × {g} = {c}",
            "θ = {theta} − {lr} × (sign({c}) + {weight_decay} × {theta}) = {theta_next}",
            "m = {beta2} × {m_old} + (1 − {beta2}) × {g} = {m}",
        ),
    ),
    Optimizer(
        rules.qhm,
        lr=0.1,
        stability=lambda beta, nu: 2 * (1 + beta) / (1 + beta * (1 - 2 * nu)),
        memory=lambda beta, nu: 1 / (1 - beta),
        state=("m",),
        carries="m",
        momentum_knob="beta",
        knobs={"beta": _memory(0.999), "nu": Knob(0.7, 0.0, 1.0)},
        equations=(
            r"m \leftarrow \beta m + (1 - \beta)\,g",
            r"\theta \leftarrow \theta - \eta\,\big((1 - \nu)\,g + \nu m\big)",
        ),
        worked=(
            "m = {beta} × {m_old} + (1 − {beta}) × {g} = {m}",
            "θ = {theta} − {lr} × ((1 − {nu}) × {g} + {nu} × {m}) = {theta_next}",
        ),
    ),
    Optimizer(
        rules.qhadam,
        lr=0.1,
        state=("m", "v"),
        carries="m",
        momentum_knob="beta1",
        adaptive=True,
        knobs={
            "beta1": _memory(0.995),
            "beta2": _memory(0.999),
            "nu1": Knob(0.7, 0.0, 1.0),
            "nu2": Knob(1.0, 0.0, 1.0),
            "eps": _epsilon(1e-8),
        },
        equations=(
            *(_M, _V, _HATS),
            r"\theta \leftarrow \theta - \eta\,\frac{(1 - \nu_1)\,g + \nu_1 \hat m}"
            r"{\sqrt{(1 - \nu_2)\,g^2 + \nu_2 \hat v} + \varepsilon}",
        ),
        worked=(
            *(_M_WORKED, _V_WORKED, _M_HAT_WORKED, _V_HAT_WORKED),
            "θ = {theta} − {rate} × ((1 − {nu1}) × {g} + {nu1} × {m_hat}) = {theta_next}",
        ),
    ),
    Optimizer(
        searches.line_search,
        lr=0.1,
        has_rate=False,
        equations=("d = -g", _SEARCH, _ALONG),
        worked=("d = −{g} = {d}", _ALONG_WORKED),
    ),
    Optimizer(
        searches.conjugate_gradient,
        lr=0.1,
        has_rate=False,
        condition_power=0.5,
        equations=(
            r"\beta = \max\left(0, \frac{g \cdot (g - g_{t-1})}{g_{t-1} \cdot g_{t-1}}\right)",
            *(r"d \leftarrow \beta d - g", _SEARCH, _ALONG),
        ),
        worked=("d = {beta} × {d_old} − {g} = {d}", _ALONG_WORKED),
    ),
    Optimizer(
        searches.newton,
        lr=1.0,
        needs_hessian=True,
        has_model=True,
        condition_power=0.0,
        knobs={"damping": Knob(0.0, 0.0, 1e12)},
        equations=(r"\theta \leftarrow \theta - \eta\,(H + \lambda I)^{-1} g",),
        worked=("d = −(H + λI)⁻¹g = {d}", _ALONG_WORKED),
    ),
    Optimizer(
        searches.backtracking,
        lr=1.0,
        knobs={"shrink": Knob(0.5, 0.01, 0.95), "sufficient": Knob(0.1, 0.0, 0.99)},
        equations=(
            r"\alpha = \max \left\{ \eta\rho^k :"
            r" J(\theta - \alpha g) \le J(\theta) - c\,\alpha\,\lVert g \rVert^2 \right\}",
            r"\theta \leftarrow \theta - \alpha g",
        ),
        worked=("θ = {theta} − {alpha} × {g} = {theta_next}",),
    ),
    Optimizer(
        searches.bfgs,
        lr=1.0,
        has_rate=False,
        has_model=True,
        keeps_matrix=True,
        condition_power=0.5,
        equations=(
            r"s = \theta - \theta_{t-1}, \quad y = g - g_{t-1}",
            r"B \leftarrow \left(I - \frac{s y^\top}{s \cdot y}\right) B"
            r" \left(I - \frac{y s^\top}{s \cdot y}\right) + \frac{s s^\top}{s \cdot y}",
            *("d = -B g", r"|\nabla J(\theta + \alpha d) \cdot d| \le 0.9\,|g \cdot d|", _ALONG),
        ),
        worked=("d = −Bg = {d}", _ALONG_WORKED),
    ),
    Optimizer(
        simplex.nelder_mead,
        lr=0.5,
        has_rate=False,
        uses_gradient=False,
        keeps_matrix=True,
        equations=(
            r"J(\theta_0) \le \dots \le J(\theta_n)",
            r"c = (\theta_0 + \dots + \theta_{n-1}) / n",
            r"\theta_n \leftarrow c + \mu\,(c - \theta_n),"
            r" \quad \mu \in \{1, 2, \tfrac12, -\tfrac12\}",
        ),
        worked=("θ = {theta} + {d} = {theta_next}",),
    ),
    Optimizer(
        rules.torch_momentum,
        **_HEAVY_BALL,
        equations=(r"v \leftarrow \gamma v + g", r"\theta \leftarrow \theta - \eta\,v"),
        worked=("v = {gamma} × {v_old} + {g} = {v}", "θ = {theta} − {lr} × {v} = {theta_next}"),
    ),
)

OPTIMIZERS = {entry.name: replace(entry, code=code) for code, entry in enumerate(_ENTRIES)}
PLAIN_DESCENT = OPTIMIZERS["gd"]

_OTHER_NAMES = {"sgd": "gd"}  # it is the batches that make descent stochastic, and not the rule


def find_optimizer(name: Any) -> Optimizer:
    """The entry for `name` in any letter case, or a refusal that lists the names."""
    key = name.strip().lower() if isinstance(name, str) else ""
    if (entry := OPTIMIZERS.get(_OTHER_NAMES.get(key, key))) is None:
        raise InputError("run.optimizer", name=shown(name), known=", ".join(OPTIMIZERS))
    return entry
