"""Linear and logistic regression by descent."""

from .api import fit, prepare, retry
from .exact import sigmoid
from .gradients import gradient_by_loop, gradient_by_matrix
from .plans import Plan, good_lr, stable_lr
from .problem import LOSSES, MODELS, Problem
from .result import Fit, metrics
from .scaling import SCALINGS
from .suggestion import Suggestion, suggest
from .training import train

__all__ = [
    "LOSSES",
    "MODELS",
    "SCALINGS",
    "Fit",
    "Plan",
    "Problem",
    "Suggestion",
    "fit",
    "good_lr",
    "gradient_by_loop",
    "gradient_by_matrix",
    "metrics",
    "prepare",
    "retry",
    "sigmoid",
    "stable_lr",
    "suggest",
    "train",
]
