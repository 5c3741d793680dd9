"""Links that people have stored keep giving the same runs.

links_v1*.json hold version-1 links as the app wrote them, with the runs that they gave. Entries may
be added; none may be changed or removed. An entry may have the `file` that its link waits for, and
say whether the link's goal is met.
"""

import json
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from streamlit.testing.v1 import AppTest

from core.runtime import memory
from ui.settings import fragments, links
from ui.shell import component, shared_scenes
from ui.uploads import own_file

ROOT = Path(__file__).parents[2]
CORPUS = [
    entry
    for file in sorted(Path(__file__).parent.glob("links_v1*.json"))
    for entry in json.loads(file.read_text(encoding="utf-8"))
]
CLASS = (ROOT / "docs/teaching.md").read_text("utf-8")
IN_THE_CLASS = re.findall(r"\(http://localhost:8501(/\S+?)\)", CLASS)


def opened(link, monkeypatch, file=None):
    """The page's own link once it has opened `link` without a notice, and the runs on show."""
    address, runs = urlsplit(link), []

    def show(scene, *others, view=component._view):
        for track in scene.tracks:
            run = getattr(track.subject, "run", track.subject)
            runs.append({"steps": run.steps, "verdict": run.verdict, "end": run.path[-1].tolist()})
        data = view(scene, *others)
        if data["goal"]:
            runs[-1]["goal_met"] = data["goal"]["met"]
        return data

    monkeypatch.setattr(component, "_view", show)
    monkeypatch.setattr(shared_scenes, "key_of", lambda *_: None)  # or no scene would be made
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=180)
    if address.path != "/":
        app.switch_page(f"pages{address.path}.py")
    app.query_params.update(parse_qsl(address.query, keep_blank_values=True))
    app.run()
    if address.fragment or file:  # as the browser would bring them
        state = app.session_state["state"]
        state.enter({"fragment": address.fragment})
        if file:
            own_file.of(state).offered = own_file.File("a.csv", file.encode(), memory.Share(state))
        runs.clear()
        app.run()
    assert not [*app.exception, *app.warning, *app.error]
    assert not app.session_state["state"].problems
    return links.parameters(app.session_state["state"]), runs


@pytest.mark.parametrize("entry", CORPUS, ids=[entry["link"][:60] for entry in CORPUS])
def test_a_version_1_link_opens_whole(entry, monkeypatch):
    parameters, runs = opened(entry["link"], monkeypatch, entry.get("file"))
    stored = parse_qsl(urlsplit(entry["link"]).query, keep_blank_values=True)
    assert {name for name, _ in stored} <= parameters.keys()
    if "goal_met" in entry:
        assert runs[-1]["goal_met"] is entry["goal_met"]
    for run, then in zip(runs, entry["runs"], strict=True):
        assert run["verdict"] == then["verdict"]
        # Another processor rounds differently, which can move a relative stop rule by a step.
        assert run["steps"] == pytest.approx(then["steps"], rel=0.01)
        assert run["end"] == pytest.approx(then["end"], rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("link", IN_THE_CLASS)
def test_each_link_of_the_class_opens(link, monkeypatch):
    parameters, runs = opened(link, monkeypatch)
    assert runs
    assert dict(parse_qsl(urlsplit(link).query)).items() <= parameters.items()


@pytest.mark.parametrize("code", ["en", "zh"])
def test_the_class_as_one_link_has_the_scenes_of_its_table(code):
    address, fragment = re.search(rf"\[{code}\]: http://localhost:8501/(\S+)#(\S+)", CLASS).groups()
    lesson = fragments.read(fragment).lesson
    rows = re.findall(r"\| \[(.+?)\]\(http://localhost:8501/(\S+)\) \| (.+?) \| (.+?) \|", CLASS)
    assert address == lesson[0].address(1)
    for scene, (title, link, *said) in zip(lesson, rows, strict=True):
        words = [links.WORDS[name].kind.read(scene.parameters[name]) for name in links.LONGEST]
        assert str(scene).startswith(f"{link}&title=")
        assert (words == [title, *said]) is (code == "en")
