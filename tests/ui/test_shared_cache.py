"""What visitors share is made once, bounded, and never anyone's own."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import core
from tests.ui.lessons import lesson_of
from ui.lessons.your_data import settings as your_data
from ui.scenes.shared_cache import SharedCache
from ui.settings import links
from ui.settings.state import State
from ui.shell import shared_scenes
from ui.uploads import own_file
from ui.uploads.sources import Source


def test_a_result_is_made_once_for_all_who_ask_together():
    shared, made, waiting = SharedCache(10_000), [], threading.Event()

    def make(_):
        made.append([len(made)])
        assert waiting.wait(30)
        return made[-1]

    with ThreadPoolExecutor(100) as pool:
        got = list(pool.map(lambda _: shared.get("a", make, lambda _: waiting.set()), range(100)))
    assert got == [[0]] * 100


def test_the_least_used_goes_when_the_bytes_run_out_and_a_failure_is_not_kept():
    shared = SharedCache(25_000)
    with pytest.raises(core.InputError):
        shared.get("a", lambda _: core.descend("", [0]))
    for key in "abac":
        shared.get(key, lambda _, key=key: key * 10_000)
    assert [shared.peek(key) for key in "abc"] == ["a" * 10_000, None, "c" * 10_000]
    assert shared.get("d", lambda _: "d" * 30_000) == "d" * 30_000
    assert shared.peek("d") is None


def opened(page, lesson, **link):
    state = State(page, {**lesson.SETTINGS, **links.COMMON}, lesson.COMMANDS)
    state.open(link)
    return state


def test_visitors_with_the_same_settings_each_get_a_copy_of_one_payload():
    made = []

    def shown(**link):
        def make(_):
            made.append(link)
            return {"story": [len(made)]}

        return shared_scenes.payload(opened("race", lesson_of("race"), **link), "test", make, None)

    shown(steps="77")  # so cheap a scene is kept from the second time on
    shown(steps="77")["story"].append("for the second visitor alone")
    assert shown(steps="77") == {"story": [2]}
    assert shown(steps="77", lang="zh") == {"story": [3]}
    assert shown(steps="78") == {"story": [4]}


def test_a_run_that_changes_the_settings_does_so_for_each_visitor():
    for _ in range(2):
        state = opened("race", lesson_of("race"), steps="79")
        shared_scenes.payload(state, "test", lambda _, own=state: own.set(steps=80) or {}, None)
        assert state["steps"] == 80


@pytest.mark.parametrize("page", ["learning_rate", "race", "regression", "maps", "network"])
def test_two_visitors_to_a_lesson_have_one_key(page):
    one, other = (shared_scenes.key_of(opened(page, lesson_of(page)), "player") for _ in range(2))
    assert one is not None
    assert one == other


def test_nothing_is_shared_of_a_visitor_who_has_brought_anything():
    assert shared_scenes.key_of(opened("check", lesson_of("check")), "player") is None
    state = opened("your_data", your_data)
    assert shared_scenes.key_of(state, "player") is not None
    own_file.of(state).file = own_file.File("salaries.csv", b"", None)
    assert shared_scenes.key_of(state, "player") is None
    state = opened("your_data", your_data)
    state.set(data=Source(pd.DataFrame({"x": [1.0, 2, 4], "y": [2.0, 3, 7]})))
    assert shared_scenes.key_of(state, "player") is None
