import base64
import json
import re

import numpy as np
import pytest

from core.landscapes.surfaces import SURFACES
from core.optimizers.table import OPTIMIZERS
from core.runtime import budget
from tests.ui.lessons import lesson_of
from ui.lessons.maps import colours, computing
from ui.player import assets
from ui.settings import links
from ui.settings.state import State
from ui.texts import catalogue, language

maps = lesson_of("maps")

SHEET = (assets.STYLES / "maps.css").read_text(encoding="utf-8")


def opened(**link):
    state = State("maps", {**maps.SETTINGS, **links.COMMON}, maps.COMMANDS)
    state.open(link)
    return state


def show(state, **request):
    if request:
        state.enter(request)
    result = state.attempt(maps.run)
    return result, maps.scene(state, result).pack()


def colour_at(scene, x, y):
    """The style sheet's name for the colour that Plotly gives a place, from the payload alone."""
    heat = scene["panels"][0]["figure"]["data"][0]
    xs, ys, z = (
        np.frombuffer(base64.b64decode(heat[name]["bdata"]), heat[name]["dtype"]) for name in "xyz"
    )
    value = z.reshape(len(ys) - 1, -1)[(ys[1:] < y).sum(), (xs[1:] < x).sum()] / heat["zmax"]
    below = [colour for stop, colour in heat["colorscale"] if stop <= value][-1]
    return below.removeprefix("@map-").removesuffix("-slow")


def places(result, each=3):
    """A few places of every colour on a map."""
    random, picture = np.random.default_rng(0), result.picture
    paints = picture.cells // colours.SHADES
    for paint in np.unique(paints):
        for cell in random.permutation(np.argwhere(paints == paint))[:each]:
            yield picture.place_of(cell)


LINKS = [
    {},
    {"optimizer": "nesterov", "lr": "0.006", "noise": "2", "schedule": "cosine"},
    {"surface": "saddle", "optimizer": "adam", "steps": "60"},
    {"surface": "own", "f": "x - ln x", "view": "-1,4", "lr": "0.7"},
    {"surface": "own", "f": "x - x^3", "up": "1", "view": "-2,2", "start": "1"},
    {"surface": "own", "f": "1e-20x^2"},
]


@pytest.mark.parametrize("kind", computing.KINDS)
@pytest.mark.parametrize("link", LINKS, ids=str)
def test_the_run_of_a_click_ends_as_its_colour_says_and_the_map_stays(kind, link):
    state = opened(map=kind, **link)
    first, before = show(state)
    for x, y in places(first):
        result, scene = show(state, cell=f"{x},{y}")
        assert not state.problems
        colour = colour_at(scene, x, y)
        expected = "converged" if colour in colours.MINIMA else colour
        assert scene["story"][0]["badge"]["verdict"] == expected
        assert scene["panels"][0]["handles"][0]["at"] == [x, y]
        assert result.picture is first.picture
        assert scene["panels"][0]["figure"] == before["panels"][0]["figure"]
        again, _ = show(opened(**state.link()))
        assert (again.picture, again.cell) == (result.picture, result.cell)


@pytest.mark.parametrize("kind", computing.KINDS)
@pytest.mark.parametrize("link", LINKS, ids=str)
def test_every_remedy_leads_to_a_run_that_converges(kind, link):
    first, _ = show(opened(map=kind, **link))
    for x, y in places(first, each=1):
        state = opened(map=kind, **link)
        _, scene = show(state, cell=f"{x},{y}")
        for remedy in scene["story"][0]["actions"]:
            assert show(state, **remedy["set"])[0].run.verdict == "converged"
            assert not state.problems


def test_a_diverged_cell_offers_a_rate_under_the_limit():
    _, scene = show(opened(map="rates", surface="bowl", optimizer="gd", lr="3"))
    (remedy,) = scene["story"][0]["actions"]
    assert float(remedy["set"]["lr"]) < 1
    assert scene["panels"][0]["figure"]["layout"]["annotations"][0]["text"] == "2/λmax = 1"


@pytest.mark.parametrize("kind", computing.KINDS)
@pytest.mark.parametrize("lr", [0.15, 1e-12])
def test_the_run_on_show_has_the_very_settings_that_were_given(kind, lr):
    link = {"surface": "rosenbrock", "optimizer": "adam", "knobs": "beta1:0.855"}
    state = opened(map=kind, lr=str(lr), start="-0.4321,1.8", **link)
    before = dict(state)
    result, scene = show(state)
    given = result.run.settings
    assert dict(state) == before
    assert (given["lr"], given["knobs"]["beta1"], given["start"]) == (lr, 0.855, [-0.4321, 1.8])
    assert (result.run.verdict == "converged") == (lr == 0.15)
    assert ("beyond" in scene["panels"][1]["title"]) == (lr != 0.15 and kind != "basins")
    assert lr != 0.15 or "No run" not in scene["panels"][0]["note"]


def test_a_rate_that_was_set_stays_when_the_optimizer_changes():
    typed, untouched = opened(lr="0.007"), opened()
    for state in (typed, untouched):
        show(state, choose="adam")
    assert (typed["lr"], untouched["lr"]) == (0.007, SURFACES["himmelblau"].rates["adam"])


def test_a_row_that_came_with_the_optimizer_stays():
    for request in ({"choose": "gd"}, {"cell": "0.01,0"}):
        state = opened(map="rates", surface="bowl", rows="gd", optimizer="lion")
        assert len(show(state, **request)[0].picture.cells) == 2


def test_a_line_of_minima_has_one_colour_and_one_name():
    _, scene = show(opened(surface="own", f="(x + y)^2", optimizer="gd"))
    names = [key["name"] for key in scene["panels"][0]["figure"]["data"][1:]]
    assert names == ["Converged", "minimum"]
    assert "basins" not in scene["panels"][0]["note"]


def test_the_legend_names_the_minimum_that_each_hue_reaches():
    state = opened()
    first, scene = show(state)
    keys = scene["panels"][0]["figure"]["data"][1:]
    legend = {key["marker"]["color"]: key["name"] for key in keys}
    named = set()
    for x, y in places(first, each=2):
        result, scene = show(state, cell=f"{x},{y}")
        if result.run.verdict == "converged":
            words = legend[f"@map-{colour_at(scene, x, y)}"].replace("−", "-")
            at = tuple(map(float, re.findall(r"-?[\d.]+", words)))
            assert result.run.path[-1] == pytest.approx(at, abs=0.06)
            named.add(at)
    assert named == {(3, 2), (-2.8, 3.1), (-3.8, -3.3), (3.6, -1.8)}


def test_the_page_opens_on_a_full_map_in_a_small_payload():
    result, scene = show(opened())
    assert result.picture.cells.shape == (200, 200)
    assert result.run.verdict == "converged"
    assert len(json.dumps(scene["panels"][0])) < 70_000


def test_an_arrow_moves_one_cell_however_tall_and_stops_at_the_edge():
    state = opened(map="rates", optimizer="gd")
    result, scene = show(state)
    column = result.cell[1]
    (marker,) = scene["panels"][0]["handles"]
    x, y = marker["at"]
    # Every key is sent from the first marker, as when the server is slower than the keys.
    down, up, right = f"{x},{y + 0.1}", f"{x},{y - 0.1}", f"{x * 1.4},{y}"
    cells = [show(state, **{marker["set"]: to})[0].cell for to in (up, down, down, right)]
    assert cells == [(0, column), (1, column), (2, column), (2, column + 1)]


def test_a_dragged_rate_gets_a_coarse_map_and_a_dragged_marker_does_not():
    state = opened()
    fine, _ = show(state)
    state.dragging = True
    assert show(state, cell="1,1")[0].picture is fine.picture
    coarse, _ = show(state, lr="0.00123")
    assert coarse.picture.cells.shape[0] < 100
    assert coarse.run.settings["lr"] == 0.00123
    state.dragging = False
    assert show(state, lr="0.00123")[0].picture.cells.shape == (200, 200)


def test_optimizers_come_and_go():
    state = opened(map="rates", surface="bowl")
    assert len(show(state, add="all")[0].picture.cells) == len(OPTIMIZERS)
    result, _ = show(state, remove=state["optimizer"])
    assert len(result.picture.cells) == len(OPTIMIZERS) - 1
    assert "momentum" not in state["rows"]
    state = opened(map="rates", rows="gd", optimizer="gd")
    assert len(show(state, remove="gd")[0].picture.cells) == 1


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_every_optimizer_survives_a_change_of_map(name):
    state = opened(surface="bowl", optimizer=name, steps="20")
    for kind in computing.KINDS:
        result, _ = show(state, map=kind)
        assert not state.problems
    assert result.run.settings["optimizer"] == (name if OPTIMIZERS[name].carries else "momentum")


@pytest.mark.parametrize("surface", SURFACES)
def test_every_surface_is_worded_in_chinese(surface):
    token = language.set("zh")
    try:
        for kind in computing.KINDS:
            note = show(opened(map=kind, surface=surface, steps="150"))[1]["panels"][0]["note"]
            assert note.endswith("。") and "{" not in note
    finally:
        language.reset(token)


def test_both_languages_have_every_text():
    en, zh = ({key for key in catalogue(code) if "maps." in key} for code in ("en", "zh"))
    assert en == zh


def test_a_map_cut_short_says_so_and_a_click_does_not_start_it_again(monkeypatch):
    monkeypatch.setattr(budget, "BUDGET_SECONDS", 1e-9)
    state = opened(map="rates", steps="301")
    shares = []
    maps.run(state, shares.append)
    assert shares[-1] == 1
    first, scene = show(state)
    assert scene["panels"][0]["note"].startswith("Time ran out")
    assert colour_at(scene, 0.01, 3) == "not_run"
    assert show(state, cell="0.01,3")[0].picture is first.picture


@pytest.mark.parametrize(
    "bad",
    [
        {"cell": "1"},
        {"cell": "nan,1"},
        {"arrow:x": "1,1"},
        {"add": "sdg"},
        {"knob:gamma": "7"},
        {"knobs": "colour:1"},
        {"start": "1"},
        {"view": "1,0,0,1"},
        {"map": "stability", "optimizer": "gd"},
    ],
    ids=str,
)
def test_bad_input_is_refused_and_the_map_stays(bad):
    state = opened()
    before, _ = show(state)
    assert show(state, **bad)[0].picture is before.picture
    assert state.problems


def test_the_style_sheet_has_every_colour():
    assert all(f"--dl-{colour[1:]}:" in SHEET for _, colour in colours.SCALE)
