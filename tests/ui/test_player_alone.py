"""The player knows no Streamlit."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ui.player import assets
from ui.scenes.scene import Track, opening_step

PROGRAM = """
import sys
sys.modules["streamlit"] = None  # an import of it now fails

import core
from ui.player.offline import page
from ui.player.payload import Options, payload
from ui.scenes import charts
from ui.scenes.formula_panel import framed
from ui.scenes.scene import Scene, Track

run = core.descend("x^2 + 3y^2", [1, 1], lr=0.1)
track = Track.of(run, "My own run", "run0")
landscape = framed("x^2 + 3y^2", ((-2, 2), (-2, 2)), [1, 1])
panels = [landscape.panel([track], [run]), charts.loss_panel([track], [run.loss], 0.0)]
scene = Scene([track], panels)
assert payload(scene, Options())["tracks"][0]["lr"] == 0.1
shown = payload(scene, Options(), offline=True) | {"heading": "A title"}
sys.stdout.buffer.writelines(page([shown], "A title"))
assert not [name for name in sys.modules if name.startswith(("ui.settings", "ui.shell"))]
"""
STREAMLITS = re.compile(r"(?i:streamlit)|\bst-key|\bst[A-Z][a-z]+|data-stale|embed=")


def test_a_scene_becomes_an_offline_page_with_no_streamlit_and_no_state():
    page = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=Path(__file__).parents[2])
    assert b"<h1>A title</h1>" in page
    assert b'"label":"My own run"' in page


def test_its_files_name_nothing_of_streamlits():
    files = [*assets.MODULES.iterdir(), *assets.STYLES.iterdir()]
    found = {file.name: STREAMLITS.findall(file.read_text(encoding="utf-8")) for file in files}
    assert len(files) > 20
    assert not {name: words for name, words in found.items() if words}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(1, 10_000), st.integers(0, 12_000))
def test_a_thinned_track_keeps_the_step_that_a_link_opens_at(steps, at):
    token = opening_step.set(at)
    try:
        track = Track("", "run0", 0.1, np.arange(steps + 1), among=12)
    finally:
        opening_step.reset(token)
    assert {0, min(at, steps), steps} <= set(track.kept.tolist())
    assert len(track.kept) < 410
