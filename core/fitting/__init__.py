"""Linear, logistic and softmax regression, and small networks, by descent."""

from .api import fit, retry
from .data.scaling import SCALINGS
from .data.suggestion import Suggestion, suggest
from .models.gradients import gradient_by_loop, gradient_by_matrix
from .models.kinds import MODELS, sigmoid
from .models.loss import LOSSES
from .models.preparing import prepare
from .models.problem import Problem
from .networks.layers import ACTIVATIONS, INITS
from .networks.network import Network
from .report.result import Fit
from .report.scores import metrics
from .training.plans import TrainingPlan, good_lr, stable_lr, suited_optimizer
from .training.trainer import train

__all__ = [
    "ACTIVATIONS",
    "INITS",
    "LOSSES",
    "MODELS",
    "SCALINGS",
    "Fit",
    "Network",
    "Problem",
    "Suggestion",
    "TrainingPlan",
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
    "suited_optimizer",
    "train",
]
