"""Controls inside the player. Each names the setting or command that it sends its value to.

`part` is the group by which a teacher's link can hide it: see `links.PARTS`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from core.landscapes.rate_bands import RateGuide

from ..settings.kinds import ANY_NUMBER
from ..settings.state import State
from ..texts import notation, t
from .scene import Spec

_ANY_RATE = (1e-5, 10.0)
# Their headings say nothing of how a run goes. Any other is left out while the outcome is hidden.
_HARMLESS_FOLDS = ("more", "racers", "questions")


def slider(
    name: str, label: str, value: float, span: Sequence[float], part: str = "scene", **more: Any
) -> Spec:
    """Reports while dragged; takes a typed value. More: `log`, `whole`, `snaps`, `badge`."""
    track = {"knots": [[0, span[0]], [1, span[1]]], "bands": [], "snaps": [], "colour": "accent"}
    return _control("slider", name, label, part, value=value, span=span, **(track | more))


def rate(
    name: str,
    label: str,
    value: float,
    colour: str,
    guide: RateGuide | None = None,
    span: Sequence[float] = _ANY_RATE,
    **more: Any,
) -> Spec:
    """A learning-rate slider. More: `badge`, `dashed`, and `switch={"set": …, "on": …}`."""
    track = _guided_track(guide) if guide else {}
    description = t("control.rate_of", name=label)
    fields = {"log": True, "rate": True, "colour": colour, "description": description}
    return slider(name, label, value, span, "rates", **(fields | track | more))


def _guided_track(guide: RateGuide) -> Spec:
    """Logarithmic, and widened around the limit, where a small change matters most."""
    limit = guide.limit
    ends = {"creeps": limit / 20, "brisk": limit / 2, "zigzags": limit, "explodes": 1.6 * limit}
    if not guide.exact:
        knots = [[0, limit / 1e4], [0.6, limit / 2], [0.8, limit], [1, 30 * limit]]
        return {"knots": knots, "snaps": [limit]}
    shares = (0, 0.25, 0.5, 0.78, 1)
    return {
        "knots": [list(knot) for knot in zip(shares, [limit / 1e3, *ends.values()], strict=True)],
        "bands": [{"name": n, "until": end, "text": t(f"band.{n}")} for n, end in ends.items()],
        "snaps": [float(f"{value:.10g}") for value in (limit, guide.best)],
    }


def entry(name: str, label: str, value: str, part: str = "scene", **more: Any) -> Spec:
    """A text box. A refusal appears under it, and what was typed stays. More: `placeholder`."""
    fields = {"value": value, "short": True, "placeholder": ""}
    return _control("field", name, label, part, **(fields | more))


def field(state: State, name: str, label: str, **more: Any) -> Spec:
    """The `entry` of a setting. With `short=False` it takes the whole row."""
    return entry(name, label, state.spell(**{name: state[name]})[name], **more)


def knobs(command: str, values: Mapping[str, float]) -> list[Spec]:
    """An `entry` for each knob, which sends to "command:knob"."""
    return [
        entry(f"{command}:{name}", t(f"knob.{name}"), ANY_NUMBER.write(value))
        for name, value in values.items()
    ]


def button(label: str, changes: Mapping[str, str], **more: Any) -> Spec:
    """An item for `buttons`. More: `pressed`, `hint`, `image`, `watch` (scroll up to it)."""
    return {"label": label, "set": changes, **more}


def download(label: str, name: str, **more: Any) -> Spec:
    """An item for `buttons` that saves the file `name`, one of the scene's `files`."""
    return {"label": label, "file": name, **more}


def preset(state: State, label: str, values: Mapping[str, Any], **more: Any) -> Spec:
    """A button that sets `values`, and looks pressed while they hold."""
    holds = all(state[name] == value for name, value in values.items())
    return button(label, state.spell(**values), **{"pressed": holds, **more})


def buttons(
    name: str, items: Sequence[Spec], label: str = "", part: str = "scene", **more: Any
) -> Spec:
    """A row of buttons. More: `style` ("chips", "segments" or "pictures"), `note` (under it)."""
    return _control("buttons", name, label, part, items=items, **more)


def choice(state: State, name: str, options: Mapping[Any, str], **more: Any) -> Spec:
    """One button for each value of a setting."""
    items = [preset(state, label, {name: value}) for value, label in options.items()]
    return buttons(name, items, **{"style": "segments", **more})


def dimension_switch(state: State) -> Spec:
    """For the setting `solid`: the loss as a map, or in 3-D."""
    options = {False: t("control.contour"), True: t("control.solid")}
    return choice(state, "solid", options, description=t("control.picture"))


def select(
    name: str, label: str, value: str, options: Mapping[str, str], part: str = "scene", **more: Any
) -> Spec:
    """A drop-down list, from spelled values to their labels."""
    return _control("select", name, label, part, value=value, options=list(options.items()), **more)


def fold(name: str, title: str, groups: Sequence[tuple[str, Sequence[Spec]]]) -> Spec:
    """Controls folded away under the picture, in columns that each have a heading.

    A page's further settings, the fold "more", end with the names that every page takes.
    """
    groups = [*groups, _names()] if name == "more" else groups
    columns = [
        {"id": i, "title": head, "controls": items} for i, (head, items) in enumerate(groups)
    ]
    return {"id": name, "title": title, "groups": columns, "harmless": name in _HARMLESS_FOLDS}


def _names() -> tuple[str, list[Spec]]:
    rate, parameters, loss = notation.current.get()
    values = {"rate_name": rate, "names": ", ".join(parameters), "loss_name": loss}
    return t("notation.title"), [
        entry(
            name, t(f"notation.{name}"), value, short=False, placeholder=t(f"notation.hint.{name}")
        )
        for name, value in values.items()
    ]


def _control(kind: str, name: str, label: str, part: str, **fields: Any) -> Spec:
    return {
        "kind": kind,
        "id": f"{kind}:{name}",
        "set": name,
        "label": label,
        "part": part,
    } | fields
