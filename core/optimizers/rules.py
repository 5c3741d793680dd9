"""The update rules that treat each coordinate alone. Each is its equation and nothing else.

A rule takes a coordinate `theta`, its gradient `g`, the rate `lr` and the step number `t` (from 1),
then what it remembers (zero at first), then its knobs. It returns the new `theta` and the new
memory. The same lines are compiled for one coordinate and run on whole NumPy arrays, so a rule
has no `if`. A local named `rate` is shown as the coordinate's own learning rate.
"""

from typing import Any

import numpy as np

Real = Any  # a float, or an array of them
Step = tuple[Real, ...]


def faded(beta: float, t: Real) -> Real:
    """The weight that an average which began at zero still gives to that zero, after t steps."""
    return beta**t


# fmt: off
def gd(theta: Real, g: Real, lr: Real, t: Real) -> Step:
    """Gradient descent (Cauchy, 1847): θ ← θ − ηg."""
    return (theta - lr * g,)


def momentum(theta: Real, g: Real, lr: Real, t: Real, v: Real, gamma: float) -> Step:
    """Heavy ball (Polyak, 1964): v ← γv + ηg, θ ← θ − v.

    It agrees with `torch_momentum` while η is constant.
    """
    v = gamma * v + lr * g
    return theta - v, v


def torch_momentum(theta: Real, g: Real, lr: Real, t: Real, v: Real, gamma: float) -> Step:
    """Heavy ball as PyTorch writes it: v ← γv + g, θ ← θ − ηv. A new η rescales all of v."""
    v = gamma * v + g
    return theta - lr * v, v


def nesterov(theta: Real, g: Real, lr: Real, t: Real, v: Real, gamma: float) -> Step:
    """Nesterov's momentum (1983) as PyTorch writes it: θ is already the look-ahead point."""
    v = gamma * v + g
    return theta - lr * (g + gamma * v), v


def adagrad(theta: Real, g: Real, lr: Real, t: Real, G: Real, eps: float) -> Step:
    """AdaGrad (Duchi, Hazan and Singer, 2011). PyTorch adds ε outside the root."""
    G = G + g * g
    rate = lr / np.sqrt(G + eps)
    return theta - rate * g, G


def rmsprop(theta: Real, g: Real, lr: Real, t: Real, v: Real, alpha: float, eps: float) -> Step:
    """RMSProp (Tieleman and Hinton, 2012): AdaGrad that forgets. optax adds ε inside the root."""
    v = alpha * v + (1 - alpha) * g * g
    rate = lr / (np.sqrt(v) + eps)
    return theta - rate * g, v


def adadelta(theta: Real, g: Real, lr: Real, t: Real, v: Real, u: Real,
             rho: float, eps: float) -> Step:
    """Adadelta (Zeiler, 2012): the size of recent steps over the size of recent gradients."""
    v = rho * v + (1 - rho) * g * g
    ratio = np.sqrt(u + eps) / np.sqrt(v + eps)
    u = rho * u + (1 - rho) * np.square(ratio * g)
    rate = lr * ratio
    return theta - rate * g, v, u


def adam(theta: Real, g: Real, lr: Real, t: Real, m: Real, v: Real,
         beta1: float, beta2: float, eps: float) -> Step:
    """Adam (Kingma and Ba, 2015). The hats undo the pull of m and v towards their start, zero."""
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    m_hat = 1 / (1 - faded(beta1, t)) * m
    v_hat = 1 / (1 - faded(beta2, t)) * v
    rate = lr / (np.sqrt(v_hat) + eps)
    return theta - rate * m_hat, m, v


def adamw(theta: Real, g: Real, lr: Real, t: Real, m: Real, v: Real,
          beta1: float, beta2: float, eps: float, weight_decay: float) -> Step:
    """AdamW (Loshchilov and Hutter, 2019): shrink θ towards zero, then take Adam's step."""
    shrunk = theta * (1 - lr * weight_decay)
    return adam(shrunk, g, lr, t, m, v, beta1, beta2, eps)


def amsgrad(theta: Real, g: Real, lr: Real, t: Real, m: Real, v: Real, v_max: Real,
            beta1: float, beta2: float, eps: float) -> Step:
    """AMSGrad (Reddi, Kale and Kumar, 2018): Adam with the largest v so far.

    As in PyTorch, the largest is taken before the bias correction; optax takes it after.
    """
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    v_max = np.maximum(v_max, v)
    m_hat = 1 / (1 - faded(beta1, t)) * m
    v_hat = 1 / (1 - faded(beta2, t)) * v_max
    rate = lr / (np.sqrt(v_hat) + eps)
    return theta - rate * m_hat, m, v, v_max


def nadam(theta: Real, g: Real, lr: Real, t: Real, m: Real, v: Real, c: Real,
          beta1: float, beta2: float, eps: float, momentum_decay: float) -> Step:
    """NAdam (Dozat, 2016): Adam with Nesterov's look-ahead. c is 1 − μ₁μ₂…μₜ."""
    mu = beta1 * (1 - 0.5 * 0.96 ** (t * momentum_decay))
    mu_next = beta1 * (1 - 0.5 * 0.96 ** ((t + 1) * momentum_decay))
    c = mu * c + (1 - mu)
    c_next = mu_next * c + (1 - mu_next)
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    m_hat = mu_next * m / c_next + (1 - mu) * g / c
    v_hat = 1 / (1 - faded(beta2, t)) * v
    rate = lr / (np.sqrt(v_hat) + eps)
    return theta - rate * m_hat, m, v, c


def radam(theta: Real, g: Real, lr: Real, t: Real, m: Real, v: Real,
          beta1: float, beta2: float, eps: float) -> Step:
    """RAdam (Liu and others, 2020): plain momentum until v rests on enough gradients (ρ > 5)."""
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    m_hat = 1 / (1 - faded(beta1, t)) * m
    top = 2 / (1 - beta2) - 1
    rho = top - 2 * t * faded(beta2, t) / (1 - faded(beta2, t))
    r = np.sqrt(np.abs((rho - 4) * (rho - 2) * top) / np.maximum((top - 4) * (top - 2) * rho, 1.0))
    adaptive = lr * r * np.sqrt(1 - faded(beta2, t)) / (np.sqrt(v) + eps)
    rate = (rho > 5) * adaptive + (rho <= 5) * lr
    return theta - rate * m_hat, m, v


def lion(theta: Real, g: Real, lr: Real, t: Real, m: Real,
         beta1: float, beta2: float, weight_decay: float) -> Step:
    """Lion (Chen and others, 2023): only the sign counts, so each coordinate moves by η."""
    c = beta1 * m + (1 - beta1) * g
    m = beta2 * m + (1 - beta2) * g
    return theta - lr * (np.sign(c) + weight_decay * theta), m


def qhm(theta: Real, g: Real, lr: Real, t: Real, m: Real, beta: float, nu: float) -> Step:
    """Quasi-hyperbolic momentum (Ma and Yarats, 2019): a blend of the gradient and its average."""
    m = beta * m + (1 - beta) * g
    return theta - lr * ((1 - nu) * g + nu * m), m


def qhadam(theta: Real, g: Real, lr: Real, t: Real, m: Real, v: Real,
           beta1: float, beta2: float, nu1: float, nu2: float, eps: float) -> Step:
    """QHAdam (Ma and Yarats, 2019): the same blend in both of Adam's averages."""
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    m_hat = 1 / (1 - faded(beta1, t)) * m
    v_hat = 1 / (1 - faded(beta2, t)) * v
    rate = lr / (np.sqrt((1 - nu2) * g * g + nu2 * v_hat) + eps)
    return theta - rate * ((1 - nu1) * g + nu1 * m_hat), m, v
# fmt: on
