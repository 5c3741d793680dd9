"""A random walk through the pages, without a browser: no value is lost or silently replaced."""

import random
from urllib.parse import parse_qsl

import pytest

from core.runtime import budget
from tests.ui.test_any_request import PAGES, any_request
from tests.ui.your_data_page import HOUSES, Page
from ui.settings import links
from ui.settings.kinds import Flag
from ui.shell.visits import Visit


class Tab:
    """What the browser does: it keeps a history, and the latest settings of each page."""

    def __init__(self):
        self.visit, self.memos = Visit(), {}
        self.history, self.place = [["learning_rate", ""]], 0
        self.show()

    def show(self):
        page, query = self.history[self.place]
        lesson = PAGES[page][0]
        link = dict(parse_qsl(query, keep_blank_values=True))
        self.state, notices = self.visit.arrive(
            page, lesson.SETTINGS | links.COMMON, lesson.COMMANDS, link
        )
        assert not notices

    def answer(self):
        result = self.state.attempt(PAGES[self.state.page][1])
        self.history[self.place][1] = links.query(links.parameters(self.state))
        self.memos[self.state.page] = links.query(links.memo(self.state))
        return result


def buttons(spec):
    """What each button of a scene sends."""
    if isinstance(spec, dict) and isinstance(spec.get("set"), dict):
        yield spec["set"]
    elif isinstance(spec, dict | list):
        for item in spec.values() if isinstance(spec, dict) else spec:
            yield from buttons(item)


def send(tab, request):
    state = tab.state
    before, own, earlier = dict(state), state.own, state.replaced
    state.enter(request)
    tab.answer()
    if not request.keys() <= {*state.table, "offered"}:
        return  # a command may set anything
    asked = request.keys() - request.get("offered", "").split(",")
    for name in own - asked - set(state.replaced):
        is_mode = isinstance(state.table[name].kind, Flag) and state.table[name].follows
        assert is_mode or state[name] == before[name], name
    if state.replaced and not earlier:  # or Undo goes further back
        state.enter({"undo": ""})
        assert dict(state) == before
        state.enter(request)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_walk_loses_no_value(seed, monkeypatch):
    monkeypatch.setattr(budget, "BUDGET_SECONDS", 0.05)
    draw, tab, known, language = random.Random(seed), Tab(), {}, "en"
    for _ in range(250):
        move = draw.choice(["set", "press", "back", "forward", "switch", "language", "reconnect"])
        state = tab.state
        print(state.page, move)  # shown if the test fails
        if move == "set":
            request = any_request(state, draw)
            send(
                tab, {name: request[name] for name in [*request][-1:] if name not in links.CARRIED}
            )
        elif move == "press":
            scene = PAGES[state.page][2](state, tab.answer()).pack()
            send(tab, draw.choice([*buttons(scene)]))
        elif move in ("back", "forward"):
            tab.place = min(
                max(tab.place + (move == "forward") - (move == "back"), 0), len(tab.history) - 1
            )
        elif move == "switch":
            tab.place += 1
            tab.history[tab.place :] = [[draw.choice([*PAGES]), ""]]
        elif move == "language":
            language = "zh" if language == "en" else "en"
            state.enter({"lang": language})
        else:
            tab.visit = Visit()
            tab.show()
            tab.visit.restore(tab.memos)
        tab.show()
        tab.answer()
        now = links.memo(tab.state)
        if move not in ("set", "press"):
            assert now == known.get(tab.state.page, now) | {"lang": language}
        known[tab.state.page] = now


def on(page):
    tab = Tab()
    tab.history = [[page, ""]]
    tab.show()
    return tab


@pytest.mark.parametrize(
    ("page", "typed"),
    [("check", {"printed": "0 9.5\n1 & 4=2\n"}), ("race", {"f": "x^4"})],
)
def test_what_no_address_holds_outlives_the_session_too(page, typed):
    tab = on(page)
    send(tab, typed)
    before = dict(tab.state)
    assert not typed.keys() & links.parameters(tab.state).keys()
    tab.visit = Visit()
    tab.show()
    tab.visit.restore(tab.memos)
    assert dict(tab.state) == before


def test_settings_wait_for_their_file_in_a_session_without_it():
    page = Page(HOUSES)
    page.send({"target": "1", "l2": "3"})
    memo = dict(parse_qsl(links.query(links.memo(page.state))))
    later = Page(**memo)
    assert links.memo(later.state) == memo and later.state["l2"] == 0
    later.upload(HOUSES)
    assert later.state["l2"] == 3 and later.shown == page.shown


def test_a_link_that_names_another_scene_is_opened_afresh():
    tab = Tab()
    for query, rate in [("lr=0.2&scene=1", 0.2), ("lr=0.3&scene=1", 0.2), ("lr=0.4&scene=2", 0.4)]:
        tab.history[0][1] = query
        tab.show()
        assert tab.state["lr"] == rate


def test_undo_leads_back_through_one_demonstration_after_another():
    state = on("race").state
    state.enter({"surface": "own", "f": "x^4 + y^2"})
    for name in ("newton", "backtracking"):
        state.enter({"demonstrate": name})
    state.enter({"undo": ""})
    assert (state["surface"], state["f"], state.replaced) == ("own", "x^4 + y^2", ())


def test_a_name_for_the_rate_goes_on_to_a_page_that_is_new():
    tab = on("race")
    tab.state.enter({"rate_name": "alpha", "names": "w,b"})
    tab.history = [["regression", ""]]
    tab.show()
    assert (tab.state["rate_name"], tab.state["names"]) == ("α", ())
