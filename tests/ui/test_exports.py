"""The files that the server makes."""

import base64
import csv
import io
import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

import core
from ui.exports import animation, sheets, steps
from ui.exports.files import answer
from ui.exports.sheets import csv_bytes
from ui.lessons import pages
from ui.scenes import charts
from ui.scenes.scene import Scene, Track
from ui.settings import links
from ui.settings.fragments import SceneLink
from ui.settings.state import State
from ui.texts import language

HOSTILE = "</script><!--<script>alert(1)</script> $title"


def scene_of(*subjects, label="run"):
    runs = [getattr(subject, "run", subject) for subject in subjects]
    tracks = [
        Track(label, "run0", 0.1, run.step_numbers, subject=subject)
        for run, subject in zip(runs, subjects, strict=True)
    ]
    return Scene(tracks, [charts.loss_panel(tracks, [run.loss for run in runs], None)])


def halving():
    return core.descend("x^2", [8.0], lr=0.25, max_steps=3, stop=core.Stop())


def line(name="area"):
    frame = pd.DataFrame({name: [1.0, 2, 3, 4, None], "价格": [5.0, 7, 9, 11, 99]})
    return core.fit(frame, "价格", [name])


def ask(kind, scene=None, page="race", **more):
    return answer(json.dumps({"kind": kind, **more}), scene or scene_of(halving()), state(page))


def state(page):
    return State(page, links.COMMON, {})


def content(file):
    return base64.b64decode(file["base64"])


def rows(data):
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t1", "＝1+1", "＋A1", "\u3000＠A1"]
)
def test_text_that_a_spreadsheet_would_run_stays_text(text):
    frame = pd.DataFrame({text: [text], "kind": pd.Categorical([text]), "n": [-0.1]})
    assert rows(csv_bytes(frame)) == [[f"'{text}", "kind", "n"], [f"'{text}", f"'{text}", "-0.1"]]


@given(st.text(';,\t\r\n "=＝+-@a', max_size=8), st.sampled_from(",;\t"))
@example("a;=1+1;", ";")
@settings(derandomize=True, max_examples=300, deadline=None)
def test_no_cell_is_a_formula_whatever_separator_the_spreadsheet_expects(text, separator):
    data = csv_bytes(pd.DataFrame({"n": [1], "text": [text], "m": [2]})).decode("utf-8-sig")
    read = csv.reader(io.StringIO(data, newline=""), delimiter=separator)
    assert not [cell for row in read for cell in row if cell.strip().startswith(tuple("=＝+-@"))]
    assert rows(data.encode("utf-8-sig"))[1][1].replace("'", "") == text


def test_a_large_file_comes_in_parts_and_never_with_one_missing(monkeypatch):
    monkeypatch.setattr(sheets, "PART_CELLS", 6)
    frame = pd.DataFrame({"n": [n / 4 for n in range(10)], "word": [*"abcdefghi", None]})
    scene, own = scene_of(halving()), state("your_data")
    scene.files = {"big.csv": lambda: sheets.csv_parts([frame])}

    def request(**wish):
        return answer(json.dumps(wish), scene, own)

    parts = [request(kind="file", name="big.csv")]
    while "next" in parts[-1]:
        parts.append(request(kind="part", number=parts[-1]["next"]))
        assert request(kind="part", number=len(parts) - 1) == parts[-1], "asked for twice"
    whole = io.BytesIO(b"".join(map(content, parts)))
    assert len(parts) == 4 and pd.read_csv(whole).equals(frame)
    request(kind="file", name="big.csv")
    assert "problem" in request(kind="part", number=2)
    assert "problem" in request(kind="file", name="other.csv")


def test_other_text_is_left_alone():
    cells = ["北京", 'a,"b"', "-3.5", "1=1", "a;b", ""]
    assert rows(csv_bytes(pd.DataFrame([cells])))[1] == cells


def test_the_steps_of_all_tracks():
    other = core.descend("x^2 + y^2", [1.0, 2.0], lr=0.5, max_steps=1, stop=core.Stop())
    table = pd.read_csv(io.BytesIO(content(ask("csv", scene_of(halving(), other, label="=1+1")))))
    assert set(table["run"]) == {"'=1+1"}
    assert table["step"].tolist() == [0, 1, 2, 3, 0, 1]
    assert table["x"].tolist() == [8, 4, 2, 1, 1, 0]
    assert table["loss"].tolist() == [64, 16, 4, 1, 5, 0]
    assert table["gradient along x"].tolist() == [16, 8, 4, 2, 2, 0]
    np.testing.assert_array_equal(table["learning rate"], [0.25, 0.25, 0.25, np.nan, 0.5, np.nan])


def test_a_fits_steps_in_chinese_end_at_its_line():
    token = language.set("zh")
    try:
        head, *_, last = rows(content(ask("csv", scene_of(line("损失")))))
    finally:
        language.reset(token)
    end = dict(zip(head, last, strict=True))
    assert [float(end[name]) for name in ("截距", "权重 1：损失", "损失")] == pytest.approx(
        [3, 2, 0]
    )


def test_an_uploads_script_comes_with_the_rows_used(tmp_path):
    file = ask("script", scene_of(line("=1+1\n面积")), page="your_data")
    zipfile.ZipFile(io.BytesIO(content(file))).extractall(tmp_path)
    head, *data = rows((tmp_path / "rows.csv").read_bytes())
    assert (head, len(data)) == (["'=1+1 面积", "价格"], 4)
    printed = subprocess.check_output([sys.executable, "-I", tmp_path / "descent.py"], text=True)
    found = re.search(r"intercept (\S+) weights \[(\S+)\]", printed)
    assert list(map(float, found.groups())) == pytest.approx([3, 2])
    assert ask("script", scene_of(line()), page="regression")["ending"] == "py"


@pytest.mark.parametrize("kind", ["csv", "script"])
def test_a_table_past_the_limit_is_refused(monkeypatch, kind):
    monkeypatch.setattr(steps, "MOST_CELLS", 5)
    assert "at most 5" in ask(kind, scene_of(line()))["problem"]


def test_text_cannot_end_the_offline_pages_script():
    state = pages.state_of(SceneLink("", links.query({"show": "page", "title": HOSTILE})))
    page = content(answer('{"kind": "html"}', pages.scene_of(state), state)).decode()
    scene = re.search(r'id="scene">(.*?)</script>', page)[1]
    assert "<" not in scene
    assert json.loads(scene)["lesson"]["title"] == HOSTILE and "<script>alert" not in page


def png(colour=(0, 0, 0, 0), size=animation.SIZE, spot=None, kind="PNG"):
    image, file = Image.new("RGBA", size, colour), io.BytesIO()
    if spot:
        image.paste(spot, (100, 100, 104, 104))
    image.save(file, kind)
    return base64.b64encode(file.getvalue()).decode()


def test_a_gif_lays_each_patch_on_the_frame_before():
    frames = [png("white"), png(spot="#c94f00"), png(spot="#0067ad")]
    gif = Image.open(io.BytesIO(content(ask("gif", frames=frames))))
    for n, spot in enumerate([(255, 255, 255), (0xC9, 0x4F, 0), (0, 0x67, 0xAD)]):
        gif.seek(n)
        assert gif.convert("RGB").getpixel((101, 101)) == pytest.approx(spot, abs=4)
        assert gif.convert("RGB").getpixel((500, 300)) == (255, 255, 255)
    assert (gif.n_frames, gif.info["loop"], gif.info["duration"]) == (3, 0, 2500)


BAD_FRAMES = {
    "none": lambda: None,
    "empty": list,
    "numbers": lambda: [1],
    "not base64": lambda: ["图"],
    "not a picture": lambda: ["AAAA"],
    "cut short": lambda: [png("red")[:400]],
    "another size": lambda: [png(size=(961, 540))],
    "another format": lambda: [png(kind="BMP")],
    "too many": lambda: [png()] * 131,
    "too heavy": lambda: ["A" * 20_000_004],
}


@pytest.mark.parametrize("case", BAD_FRAMES)
def test_bad_frames_are_refused(case):
    problem = ask("gif", frames=BAD_FRAMES[case]())["problem"]
    assert ("at most 130" if case.startswith("too") else "could not be read") in problem


@pytest.mark.parametrize(
    "text", ["", "[]", "[" * 100_000, '{"kind": []}', '{"kind": "pdf"}'], ids=len
)
def test_a_bad_request_is_refused(text):
    assert "could not be read" in answer(text, scene_of(halving()), state("race"))["problem"]
