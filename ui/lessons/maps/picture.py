"""A map as a figure, and the way between a place on it and a cell."""

import numpy as np

from core.findings import Finding
from core.formula import parse
from core.maps.outcomes import BasinMap, Cell, RateMap, StabilityMap
from core.maps.summaries import summary
from core.optimizers.table import OPTIMIZERS
from core.runs import VERDICTS
from core.runtime.lazy import lazy

from ...scenes import figures
from ...scenes.scene import Figure, Spec, packed
from ...texts import language, notation, number, t
from . import colours


class Side:
    """One axis of a map: the middles of its cells, and their edges."""

    def __init__(self, middles: np.ndarray, log: bool = False) -> None:
        self.middles, self.log = middles, log
        even = self._even(middles)
        halves = np.diff(even) / 2 if len(even) > 1 else np.array([0.5])
        edges = np.concatenate([even[:1] - halves[0], even[:-1] + halves, even[-1:] + halves[-1]])
        self._edges = edges
        self.edges = np.exp(edges) if log else edges

    def _even(self, values: np.ndarray | float) -> np.ndarray:
        return np.log(np.maximum(values, 1e-300)) if self.log else np.asarray(values, dtype=float)

    def index(self, value: float) -> int:
        return int(np.searchsorted(self.edges[1:-1], value))

    def lead(self, value: float, index: int) -> float:
        """How far `value` is past the middle of a cell, as a share of the axis."""
        return float((self._even(value) - self._even(self.middles[index])) / np.ptp(self._edges))

    def axis(self, title: str, **more: object) -> Spec:
        return figures.axis(title, self.edges[[0, -1]].tolist(), self.log, showline=False, **more)


class Picture:
    """A map with all that is drawn from it. Shared by all visitors, so never changed."""

    def __init__(self, outcomes: BasinMap | RateMap) -> None:
        self.outcomes = outcomes
        rows = np.arange(len(outcomes.codes), dtype=float)
        if isinstance(outcomes, BasinMap):
            self.x, self.y = map(Side, (*outcomes.axes, rows)[:2])
        else:
            self.x = Side(outcomes.rates, log=True)
            self.y = Side(outcomes.momenta if isinstance(outcomes, StabilityMap) else rows)
        self._figures: dict[str, Figure] = {}

    def cell_at(self, x: float, y: float) -> Cell:
        return self.y.index(y), self.x.index(x)

    def place_of(self, cell: Cell) -> tuple[float, float]:
        return float(self.x.middles[cell[1]]), float(self.y.middles[cell[0]])

    @lazy
    def summary(self) -> Finding:
        return summary(self.outcomes)

    @lazy
    def cells(self) -> np.ndarray:
        return colours.painted(self.outcomes)

    @property
    def figure(self) -> Figure:
        """In the visitor's words. Visitors share a picture, so a link's names are not kept."""
        if notation.current.get() != notation.USUAL:
            return self._draw()
        if language.get() not in self._figures:
            self._figures[language.get()] = self._draw()
        return self._figures[language.get()]

    @property
    def goal(self) -> str:
        return t("picture.maximum" if self.outcomes.shared.get("maximize") else "picture.minimum")

    def _draw(self) -> Figure:
        outcomes = self.outcomes
        heat = {
            "type": "heatmap",
            "x": self.x.edges,
            "y": self.y.edges,
            "z": packed(self.cells, "u1"),
            "zmin": 0,
            "zmax": colours.TOP,
            "colorscale": colours.SCALE,
            "showscale": False,
            "hoverinfo": "skip",
        }
        if isinstance(outcomes, BasinMap):
            heat["zsmooth"] = "fast"  # it blends colours; "best" would blend their numbers
            x, y, marks = self._basin_parts(outcomes)
        elif isinstance(outcomes, StabilityMap):
            x, y = self.x.axis(t("control.rate")), self.y.axis(t(f"knob.{outcomes.knob}"))
            edge = np.array(outcomes.limits, dtype=float)
            marks = _theory(edge, outcomes.momenta, t("maps.key.edge"))
        else:
            heat["ygap"] = 40 // len(outcomes.entrants) if len(outcomes.entrants) > 3 else 10
            x, y, marks = self._rate_parts(outcomes)
        if x["type"] == "log":
            x["dtick"] = int(np.ptp(x["range"]) // 8) + 1
        plain = figures.flat([], x, y, left=44).spec["layout"]
        words = {"showlegend": True, "legend": self._legend_layout(), "annotations": self._limits()}
        return Figure([heat, *self._key(), *marks], plain | words)

    def _basin_parts(self, outcomes: BasinMap) -> tuple[Spec, Spec, list[Spec]]:
        names = notation.parameters(parse(outcomes.shared["formula"]).variables)
        points = outcomes.minima.points
        x = self.x.axis(names[0], constrain="domain")
        if len(names) == 1:
            y, heights = self.y.axis("", visible=False), np.zeros(len(points))
        else:
            equal = 0.4 < np.ptp(self.x.edges) / np.ptp(self.y.edges) < 4
            tied = {"scaleanchor": "x", "constrain": "domain"} if equal else {}
            y, heights = self.y.axis(names[1], **tied), points[:, 1]
        outline = {"color": "@paper", "width": 1.5}
        size = 12 if len(points) <= 12 else 9
        crosses = figures.points(
            points[:, 0], heights, "ink", symbol="cross", size=size, opacity=1, line=outline
        )
        return x, y, [crosses | {"name": self.goal, "hoverinfo": "skip"}] if len(points) else []

    def _rate_parts(self, outcomes: RateMap) -> tuple[Spec, Spec, list[Spec]]:
        names = [t(f"optimizer.{entrant.optimizer}.name") for entrant in outcomes.entrants]
        rows = self.y.middles
        y = self.y.axis("", tickvals=rows.tolist(), ticktext=names, automargin=True)
        y["range"].reverse()
        limits = np.array(outcomes.limits, dtype=float)
        heights = (rows[:, None] + [-0.5, 0.5, np.nan]).ravel()
        marks = _theory(limits.repeat(3), heights, t("maps.key.limit"))
        return self.x.axis(t("control.rate")), y, marks

    def _limits(self) -> list[Spec]:
        """On the map of rates, the value beside each mark of theory."""
        outcomes = self.outcomes
        if isinstance(outcomes, BasinMap | StabilityMap):
            return []
        font = {
            "color": "white",
            "shadow": "auto",
        }  # past the limit lies the dark red of divergence
        style = {"showarrow": False, "xanchor": "left", "xshift": 5, "font": font}
        return [
            {
                "x": np.log10(limit),
                "y": row,
                "text": t(
                    "maps.key.plain" if OPTIMIZERS[entrant.optimizer].plain else "maps.key.scaled",
                    limit=limit,
                ),
                **style,
            }
            for row, (entrant, limit) in enumerate(
                zip(outcomes.entrants, outcomes.limits, strict=True)
            )
            if limit and self.x.edges[0] < limit < self.x.edges[-1]
        ]

    def _key(self) -> list[Spec]:
        """An entry of the legend for each colour on the map."""
        words = {paint: t(f"verdict.{paint}") for paint in VERDICTS}
        words |= {"not_run": t("maps.key.not_run"), "elsewhere": t("maps.key.elsewhere")}
        shown = [colours.PAINTS[place] for place in np.unique(self.cells // colours.SHADES)]
        shown.sort(key=lambda paint: paint != "converged" and paint not in colours.MINIMA)
        if colours.by_minimum(self.outcomes):
            firsts, counts = np.unique(self.outcomes.basins, return_counts=True)
            hues = [paint for paint in shown if paint.startswith("basin")]
            if len(firsts) <= colours.HUES:
                for i, point in enumerate(self.outcomes.minima.points[firsts]):
                    key = "maps.key.to" if counts[i] == 1 else "maps.key.to_floor"
                    words[f"basin{i}"] = t(key, at=self._place(point))
            else:  # a hue no longer names one place, so one entry speaks for all
                words |= dict.fromkeys(hues, t("maps.key.several", goal=self.goal))
                shown = [paint for paint in shown if paint not in hues[1:]]
        return [
            {
                "type": "scatter",
                "mode": "markers",
                "x": [None],
                "y": [None],
                "name": words[paint],
                "marker": {
                    "symbol": "square",
                    "size": 13,
                    "color": colours.ends(paint)[0],
                    "line": {"color": "@rule", "width": 1},
                },
            }
            for paint in shown
        ]

    def _place(self, point: np.ndarray) -> str:
        # No finer than a cell, so that a minimum at 1e-17 reads as 0.
        at = [
            number(0 if abs(value) < np.ptp(side.edges) / 1e4 else value, _digits(value, side))
            for value, side in zip(point, (self.x, self.y), strict=False)
        ]
        return f"({', '.join(at)})" if len(at) > 1 else at[0]

    def _legend_layout(self) -> Spec:
        span = colours.pace(self.outcomes)
        shading = t("maps.key.pace", quick=span[0], slow=span[1]) if span and np.ptp(span) else ""
        return {
            "orientation": "h",
            "x": 0,
            "xref": "container",
            "y": 1,
            "yref": "container",
            "yanchor": "top",
            "title": {"text": shading, "side": "top", "font": {"color": "@muted"}},
            "font": {"color": "@ink"},
            "maxheight": 0.5,
            "itemclick": False,
            "itemdoubleclick": False,
        }


def _digits(value: float, side: Side) -> int:
    """Enough to tell apart two places on the axis, even far from zero."""
    return 2 + int(np.log10(max(1.0, 10 * abs(value) / np.ptp(side.edges))))


def _theory(x: np.ndarray, y: np.ndarray, name: str) -> list[Spec]:
    """A line that shows on any colour: ink on a band of paper."""
    if np.isnan(x).all():
        return []
    under, over = figures.line(x, y, "paper", 5), figures.line(x, y, "ink", 2)
    return [under | {"showlegend": False}, over | {"name": name}]
