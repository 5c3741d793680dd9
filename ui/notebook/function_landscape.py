"""The landscape of any objective, sampled in plain Python so that nothing is compiled."""

from collections.abc import Callable, Sequence

import numpy as np

from core.landscapes.minima import Minima
from core.landscapes.views import Samples, View

from ..scenes.formula_panel import Landscape


class FunctionLandscape(Landscape):
    """It marks no minimum, since none is searched for."""

    def __init__(
        self, value: Callable[[np.ndarray], float], title: str, view: View, names: Sequence[str]
    ) -> None:
        self._value, self.title, self.view, self.names = value, title, view, tuple(names)
        self.is_curve, self.maximize, self.equal = len(view) == 1, False, True
        self.goals = Minima(np.empty((0, len(view))), np.empty(0))

    def sample(self, view: View, n: int) -> Samples:
        axes = tuple(np.linspace(low, high, n) for low, high in view)
        points = np.stack(np.meshgrid(*axes), axis=-1)
        with np.errstate(all="ignore"):
            values = np.apply_along_axis(lambda point: float(self._value(point)), -1, points)
        return Samples(axes, np.where(np.isfinite(values), values, np.nan))
