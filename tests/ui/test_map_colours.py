"""The colours of a map tell apart for every usual kind of eye."""

import re
from itertools import combinations

import numpy as np
import pytest

from ui.lessons.maps import colours
from ui.player import assets

# On linear RGB, at full severity: Machado, Oliveira and Fernandes (2009).
EYES = {
    "usual": np.eye(3),
    "protan": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "deutan": [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.011820, 0.042940, 0.968881],
    ],
    "tritan": [
        [1.255528, -0.076749, -0.178779],
        [-0.078411, 0.930809, 0.147602],
        [0.004733, 0.691367, 0.303900],
    ],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
APART = 15  # in CIELAB; about 2 can just be noticed


def lab(name, theme, eye):
    codes = re.findall(r"#(\w{6})", re.search(rf"--dl-{name[1:]}:(.*);", assets.styles())[1])
    rgb = np.frombuffer(bytes.fromhex(codes[theme]), np.uint8) / 255
    linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    xyz = TO_XYZ @ np.clip(EYES[eye] @ linear, 0, 1) / TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("theme", [0, -1], ids=["light", "dark"])
@pytest.mark.parametrize("eye", EYES)
def test_no_two_outcomes_look_alike(theme, eye):
    paints = [paint for paint in colours.PAINTS if paint != "not_run"]
    for pair in combinations(paints, 2):
        if "converged" in pair and set(pair) & set(colours.MINIMA):
            continue  # a map has one or the others
        one, other = ([lab(end, theme, eye) for end in colours.ends(paint)] for paint in pair)
        assert min(np.linalg.norm(a - b) for a in one for b in other) > APART, pair
