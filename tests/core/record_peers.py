"""Record what PyTorch and optax answer, so that the tests need neither.

Run `python tests/core/record_peers.py` where both are installed. It rewrites peers.json.
"""

import json
from pathlib import Path

import jax
import numpy as np
import optax
import torch

jax.config.update("jax_enable_x64", True)
torch.set_default_dtype(torch.float64)

LR, START, KEPT = 0.05, [1.0, -2.0, 0.5], [1, 2, 5, 6, 7, 50, 200]
GRADIENTS = (np.random.RandomState(0).normal(0.3, 1, (200, 3)) * [1, 10, 0.1]).round(4)

BETAS = {"beta1": 0.8, "beta2": 0.95, "eps": 1e-5}
TORCH_BETAS = {"betas": (0.8, 0.95), "eps": 1e-5}
# Our name and knobs; then PyTorch's class and arguments.
TORCH = [
    ("gd", {}, "SGD", {}),
    ("momentum", {}, "SGD", {"momentum": 0.9}),
    ("momentum", {"gamma": 0.5}, "SGD", {"momentum": 0.5}),
    ("nesterov", {}, "SGD", {"momentum": 0.9, "nesterov": True}),
    ("nesterov", {"gamma": 0.5}, "SGD", {"momentum": 0.5, "nesterov": True}),
    ("adagrad", {"eps": 1e-30}, "Adagrad", {"eps": 0}),  # the two put ε in different places
    ("rmsprop", {}, "RMSprop", {}),
    ("rmsprop", {"alpha": 0.8, "eps": 1e-4}, "RMSprop", {"alpha": 0.8, "eps": 1e-4}),
    ("adadelta", {}, "Adadelta", {}),
    ("adadelta", {"rho": 0.7, "eps": 1e-3}, "Adadelta", {"rho": 0.7, "eps": 1e-3}),
    ("adam", {}, "Adam", {}),
    ("adam", BETAS, "Adam", TORCH_BETAS),
    ("adamw", {}, "AdamW", {}),
    ("adamw", BETAS | {"weight_decay": 0.2}, "AdamW", TORCH_BETAS | {"weight_decay": 0.2}),
    ("amsgrad", {}, "Adam", {"amsgrad": True}),
    ("amsgrad", BETAS, "Adam", TORCH_BETAS | {"amsgrad": True}),
    ("nadam", {}, "NAdam", {}),
    ("nadam", BETAS | {"momentum_decay": 0.1}, "NAdam", TORCH_BETAS | {"momentum_decay": 0.1}),
    ("radam", {}, "RAdam", {}),
    ("radam", BETAS, "RAdam", TORCH_BETAS),
]
OPTAX = [
    ("adagrad", {}, optax.adagrad(LR, initial_accumulator_value=0, eps=1e-8)),
    ("lion", {}, optax.lion(LR, weight_decay=0)),
    ("lion", {"beta1": 0.5, "weight_decay": 0.1}, optax.lion(LR, b1=0.5, weight_decay=0.1)),
]


def torch_path(kind, arguments):
    theta = torch.tensor(START, requires_grad=True)
    optimizer = getattr(torch.optim, kind)([theta], lr=LR, **arguments)
    for gradient in GRADIENTS:
        theta.grad = torch.tensor(gradient)
        optimizer.step()
        yield theta.tolist()


def optax_path(optimizer):
    theta = jax.numpy.array(START)
    state = optimizer.init(theta)
    for gradient in GRADIENTS:
        update, state = optimizer.update(gradient, state, theta)
        theta = theta + update
        yield theta.tolist()


paths = [(name, knobs, list(torch_path(*peer))) for name, knobs, *peer in TORCH]
paths += [(name, knobs, list(optax_path(peer))) for name, knobs, peer in OPTAX]
record = {
    "peers": f"torch {torch.__version__}, optax {optax.__version__}",
    "lr": LR,
    "start": START,
    "steps": KEPT,
    "gradients": GRADIENTS.tolist(),
    "answers": [(name, knobs, [path[t - 1] for t in KEPT]) for name, knobs, path in paths],
}
Path(__file__).with_name("peers.json").write_text(json.dumps(record) + "\n")
