"""The page /your_data without a browser, and a small table to bring to it."""

import csv
import io
import json

import numpy as np

from ui.lessons.your_data import run as running
from ui.lessons.your_data import scene as staging
from ui.lessons.your_data import settings
from ui.player.payload import payload
from ui.settings import links
from ui.settings.state import State
from ui.uploads import awaiting, own_file

RANDOM = np.random.default_rng(5)
AREA, AGE = RANDOM.uniform(800, 4500, 30).round(), RANDOM.uniform(0, 50, 30).round()
PRICE = (50_000 + 150 * AREA - 700 * AGE + RANDOM.normal(0, 9000, 30)).round()


def text_of(**columns):
    out = io.StringIO()
    csv.writer(out).writerows([columns, *zip(*columns.values(), strict=True)])
    return out.getvalue()


def least_squares(target, *features):
    return np.linalg.lstsq(np.column_stack([np.ones(len(target)), *features]), target)[0]


HOUSES = text_of(area=AREA, age=AGE, price=PRICE)
LETTER = "Dear team,\nThe model gave NaN again, sorry.\nPlease look at it, thanks.\nBest, Sam\n"


class Page:
    def __init__(self, text=None, **link):
        table = {**settings.SETTINGS, **links.COMMON}
        self.state = State("your_data", table, {**settings.COMMANDS, **links.COMMANDS})
        links.open_in(self.state, link)
        self.own = own_file.of(self.state)
        self.upload(text) if text else self.send({})

    def upload(self, text):
        data = text if isinstance(text, bytes) else text.encode()
        if self.own.expect("private.csv", len(data)):
            self.own.transfer.add(0, data)
            self.own.finish()
        self.send({})

    def send(self, changes):
        self.state.enter(changes)
        awaiting.take_offer(self.state, running.accept)
        self.result = self.state.attempt(running.run)
        self.scene = staging.scene(self.state, self.result)
        json.dumps(payload(self.scene, links.options(self.state)), allow_nan=False)

    def press(self, label):
        actions = [action for sentence in self.scene.story for action in sentence["actions"]]
        self.send(next(action for action in actions if action["label"].startswith(label))["set"])
        assert not self.state.problems

    @property
    def said(self):
        return " ".join([self.scene.intro, *(sentence["text"] for sentence in self.scene.story)])

    @property
    def shown(self):
        """The coefficients that the table gives for descent."""
        rows = self.scene.table["rows"][: len(self.result.fit.terms) + 1]
        return [float(row[1].replace(",", "").replace("−", "-")) for row in rows]

    def control(self, name):
        if not self.state["more"]:
            self.send({"more": "1"})
        folded = [c for fold in self.scene.folds for g in fold["groups"] for c in g["controls"]]
        return next(each for each in [*self.scene.controls, *folded] if each["set"] == name)

    @property
    def answer(self):
        return self.scene.folds[0]["groups"][0]["title"]

    def download(self, name):
        data = b"".join(self.scene.files[f"{name}.csv"]())
        return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
