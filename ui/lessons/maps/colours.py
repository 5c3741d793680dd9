"""A map's cells as bytes: which colour of the style sheet each takes, and how faint."""

from typing import TypeGuard

import numpy as np
from PIL import Image, ImageFilter

from core.maps.outcomes import NOT_RUN, OTHER_MINIMUM, BasinMap, Map
from core.runs import VERDICTS

SHADES = 16
HUES = 5
_BLUR = 0.02  # of a map's width
# Each is --dl-map-<name> in the style sheet. "converged" also has a "-slow" end.
MINIMA = (*(f"basin{hue}" for hue in range(HUES)), "elsewhere")
PAINTS = (*VERDICTS, "not_run", *MINIMA)
TOP = len(PAINTS) * SHADES - 1

_CONVERGED = VERDICTS.index("converged")


def ends(paint: str) -> tuple[str, str]:
    """The colours of the quickest and the slowest run."""
    return f"@map-{paint}", f"@map-{paint}{'-slow' if paint == 'converged' else ''}"


SCALE = [
    [(place * SHADES + shade) / TOP, colour]
    for place, paint in enumerate(PAINTS)
    for shade, colour in zip((0, SHADES - 1), ends(paint), strict=True)
]


def hues(outcomes: BasinMap) -> np.ndarray:
    """A hue for each minimum. Once they run out, the one whose nearest wearer is farthest away."""
    firsts, places = np.unique(outcomes.basins, return_inverse=True)
    points = outcomes.minima.points[firsts]
    chosen = np.arange(len(points))
    for i in range(HUES, len(points)):
        distances = np.linalg.norm(points[:i] - points[i], axis=1)
        chosen[i] = np.argmax([distances[chosen[:i] == hue].min() for hue in range(HUES)])
    return chosen[places]


def by_minimum(outcomes: Map) -> TypeGuard[BasinMap]:
    """Whether colour says where a run converged. If not, it is free to say how fast."""
    if not isinstance(outcomes, BasinMap):
        return False
    reached = outcomes.reached[outcomes.codes == _CONVERGED]
    basins = np.append(outcomes.basins, -1)[np.maximum(reached, -1)]
    return bool(basins.size and np.ptp(basins))


def pace(outcomes: Map) -> tuple[int, int] | None:
    """The steps at the two ends of the shading. A few lucky or unlucky runs do not set them."""
    steps = outcomes.steps[outcomes.codes == _CONVERGED]
    if not steps.size or by_minimum(outcomes):
        return None
    quick, slow = np.quantile(steps, [0.005, 0.995], method="nearest")
    return int(quick), int(slow)


def painted(outcomes: Map) -> np.ndarray:
    """For each cell, its paint's place in PAINTS times SHADES, plus its shade."""
    paints = np.where(outcomes.codes == NOT_RUN, PAINTS.index("not_run"), outcomes.codes)
    if by_minimum(outcomes):
        known = outcomes.reached >= 0
        paints[known] = PAINTS.index(MINIMA[0]) + hues(outcomes)[outcomes.reached[known]]
        paints[outcomes.reached == OTHER_MINIMUM] = PAINTS.index("elsewhere")
    shades = np.zeros(paints.shape)
    if (span := pace(outcomes)) and span[0] < span[1]:
        shades = np.interp(np.log1p(outcomes.steps), np.log1p(span), (0, 255))
        if isinstance(outcomes, BasinMap):  # from one start to the next, steps vary by luck
            picture = Image.fromarray(
                np.where(outcomes.codes == _CONVERGED, shades, 255).astype(np.uint8)
            )
            shades = np.asarray(picture.filter(ImageFilter.GaussianBlur(_BLUR * picture.width)))
        shades = (shades / 255 * (SHADES - 1)).round()
    return (paints.astype(int) * SHADES + shades * (outcomes.codes == _CONVERGED)).astype(np.uint8)
