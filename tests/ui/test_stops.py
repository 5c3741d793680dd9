"""A stop is the scene that its value would bring, and sending stops ahead is bounded."""

import base64
import json
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ui.lessons import lesson_of
from tests.ui.parcels import changed, stops_in
from ui.lessons import pages
from ui.player import slider_values, stops
from ui.player.payload import payload
from ui.scenes import controls
from ui.settings import links
from ui.settings.state import State
from ui.shell import spare_time, stop_series
from ui.shell.stop_series import Series

TREES = st.recursive(
    st.none() | st.integers(0, 3) | st.text("ab", max_size=1),
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.sampled_from("ab0"), parts),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TREES, TREES)
def test_a_difference_turns_one_tree_into_the_other(old, new):
    assert changed(old, json.loads(json.dumps(stops.difference(old, new)))) == new


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(1e-9, 1e3), st.floats(1.5, 1e6), st.booleans())
def test_stops_cover_a_track_evenly_and_stay_on_it(low, times, log):
    high = low * times
    slider = controls.slider("x", "", low, (low, high), log=log)
    values = np.array(slider_values.read(slider_values.spelled(slider)))
    assert low <= values[0] and values[-1] <= high
    even = np.log if log else np.asarray
    gaps = np.diff(even([low, *values, high])) / np.ptp(even([low, high]))
    assert gaps.max() < 0.02


def test_the_nearest_come_first_and_the_whole_track_soon_has_one_near():
    order = slider_values.nearest_first(range(120), 61.2)
    assert sorted(order) == list(range(120))
    assert order[0] == 61
    assert {60, 62} <= set(order[:20])
    assert np.diff(sorted(order[:30])).max() <= 8


def opened(page, **link):
    lesson = lesson_of(page)
    state = State(page, {**lesson.SETTINGS, **links.COMMON}, lesson.COMMANDS)
    state.open(link)
    return state


def offline(state, progress):
    scene = pages.exact_scene_of(state, "player", progress)
    return payload(scene, links.options(state), offline=True, live=True)


def numbers(array):
    return np.frombuffer(base64.b64decode(array["bdata"]))


def test_every_stop_of_the_bowl_has_the_closed_form_and_its_verdict():
    found = stops_in(stops.for_file(opened("learning_rate"), offline))
    assert {0.01, 0.5, 0.8, 1, 1.1} <= {lr for _, lr in found}
    for (_, lr), stop in found.items():
        (track,) = stop["tracks"]
        (path,) = (layer for layer in stop["panels"][0]["layers"] if layer["kind"] == "path")
        steps = numbers(track["times"])
        assert track["lr"] == lr
        assert len(steps) <= 200
        assert numbers(path["x"]) == pytest.approx(
            2.5 - 2.5 * (1 - 2 * lr) ** steps, abs=1e-9, rel=1e-9
        )
        if lr > 0.01:
            verdict = "converged" if lr < 1 else "diverged" if lr > 1 else "oscillating"
            assert stop["story"][0]["badge"]["verdict"] == verdict


@pytest.mark.parametrize("page", ["race", "regression", "batches", "maps", "network"])
def test_a_stop_says_what_the_page_says_at_that_value(page):
    state = opened(page)
    data = stops.for_file(state, offline, most_bytes=500_000)
    assert len(data["stops"]) <= 500_000
    (name, value), stop = list(stops_in(data).items())[-1]
    state.enter({name: str(value)})
    whole = json.loads(json.dumps(offline(state, None)))
    for part in ("story", "controls"):
        assert stop[part] == whole[part]
    for thin, track in zip(stop["tracks"], whole["tracks"], strict=True):
        assert thin["lr"] == track["lr"]
        assert numbers(thin["times"])[-1] == numbers(track["times"])[-1]


def test_a_page_with_no_room_for_stops_has_no_dead_slider():
    data = stops.for_file(opened("race"), offline, most_bytes=1000)
    assert not slider_values.sliders_in(data)
    assert data["legend"]


def test_hidden_stops_are_the_same_wherever_the_limit_is():
    def values(**link):
        return offline(opened("learning_rate", **link), None)["values"]

    assert values(f="x^2") != values(f="7x^2")
    assert values(f="x^2", hide="1") == values(f="7x^2", hide="1")


def series(view, **link):
    state = opened("learning_rate", **link)
    return Series(state, view, "test", "lr", [n / 100 for n in range(1, 100)], state["lr"])


def test_visitors_whose_thumbs_are_apart_share_their_stops():
    made = []

    def view(state, _):
        made.append(state["lr"])
        return {"lr": state["lr"]}

    batches = [series(view, steps="71", lr=lr).batch([0.2], True, lambda: False) for lr in "12"]
    assert batches[0] == batches[1] != {}
    assert made == [0.5, 0.2]  # the base, and the stop
    assert series(view, steps="72").batch([0.2], True, lambda: False)
    assert len(made) == 4


def test_a_real_change_does_not_wait_for_a_stop_that_cannot_be_interrupted():
    begun, over = threading.Event(), threading.Event()

    def view(*_):
        begun.set()
        assert over.wait(60)
        return {}

    assert series(view, steps="73").batch([0.2], True, overtaken=begun.is_set) == {}
    over.set()


def test_an_endless_scene_is_given_up(monkeypatch):
    def view(_, progress):
        while True:
            progress(0.5)

    monkeypatch.setattr(stops, "SLOWEST", 0.01)
    endless = series(view, steps="74")
    assert endless.batch([0.2], True, lambda: False) == {}
    assert endless.spent


def test_a_busy_server_makes_only_what_a_drag_is_waiting_for(monkeypatch):
    monkeypatch.setattr(stop_series, "SPARE_TIME", spare_time.SpareTime(0, 0))
    busy = series(lambda state, _: {"lr": state["lr"]}, steps="75")
    assert busy.batch([0.2], False, lambda: False) == {}
    assert 0.2 in busy.batch([0.2], True, lambda: False)


@pytest.mark.parametrize(
    ("cpu", "in_changes", "spare"), [(3, 3, True), (9, 0, False), (2, 9, False)]
)
def test_time_is_spare_unless_the_cpu_or_changes_fill_it(monkeypatch, cpu, in_changes, spare):
    """Tenths of every second. A host that grants little CPU is busy all the same."""
    clocks = {"wall": 0.0, "cpu": 0.0}
    clock = SimpleNamespace(monotonic=lambda: clocks["wall"], process_time=lambda: clocks["cpu"])
    monkeypatch.setattr(spare_time, "time", clock)
    server = spare_time.SpareTime(0.6, 2.0)
    for _ in range(20):
        clocks["wall"] += 1 - in_changes / 10
        with server.at_work():
            clocks["wall"] += in_changes / 10
            clocks["cpu"] += cpu / 10
    assert bool(server) == spare
