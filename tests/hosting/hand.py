"""A simulated hand on a player's sliders. It asks for what slider.js and stops.js ask for."""

import asyncio
import json
import time
from dataclasses import dataclass, field

import numpy as np

from ui.player import slider_values

from .visitor import PageError

# As in the player:
DWELL, BUSY = 0.08, 4.0  # seconds
REACH = 4  # stops
MOVES_A_SECOND = 60


@dataclass
class Held:
    """What has come of one slider's stops."""

    arrived: dict = field(default_factory=dict)  # when each value's stop came; inf if it has none
    digest: str | None = None
    more: bool = True


class Hand:
    def __init__(self, visitor):
        self.visitor = visitor
        self.held = {}  # by player and slider
        self.player = self.slider = self.values = None  # what it is on
        self.asked = None
        self.busy_until = 0.0

    def choose(self, dice):
        """Go to any slider that is in sight."""
        found = [
            (player, one["set"])
            for player, scene in self.visitor.scenes().items()
            for one in slider_values.sliders_in(scene | {"folds": []})
        ]
        if not found:
            raise PageError("no slider")
        self.player, self.slider = dice.choice(found)
        self.values = slider_values.read(self.scene["values"][self.slider])

    @property
    def scene(self):
        return self.visitor.scenes()[self.player]

    @property
    def stops(self):
        return self.held.setdefault((self.player, self.slider), Held())

    @property
    def value(self):
        sliders = slider_values.sliders_in(self.scene)
        return next(one["value"] for one in sliders if one["set"] == self.slider)

    async def point(self, seconds):
        """Rest on the slider."""
        end = time.monotonic() + seconds
        await asyncio.sleep(min(DWELL, seconds))
        while time.monotonic() < end:
            await self._ask_ahead(self.value, end, end)

    async def change(self, value, live=False):
        """A click, a release, or a move that has no stop."""
        changes = {self.slider: slider_values.text(value)}
        scene = await self.visitor.request(self.player, changes, live)
        if scene["problems"]:
            raise PageError(f"refused: {scene['problems']}")
        self._receive()
        self.asked = None
        for player, slider in list(self.held):
            if player == self.player and slider != self.slider:
                del self.held[player, slider]
        self.busy_until = time.monotonic() + BUSY * scene["ahead"]["busy"]

    async def drag(self, to, seconds):
        """Drag to the stop in place `to`, and let go.

        Returns how long each move waited for a picture that new, and the release for its scene.
        """
        values, began = np.array(self.values), time.monotonic()
        times = began + np.arange(0, seconds, 1 / MOVES_A_SECOND)
        places = np.linspace(abs(values - self.value).argmin(), to, len(times)).round().astype(int)
        drawn = np.full(len(times), np.inf)
        while (now := time.monotonic()) < began + seconds:
            move = np.searchsorted(times, now, "right") - 1
            value = self.values[places[move]]
            if self._first_near(places[move]) < np.inf:
                await self._ask_ahead(value, now + 0.05, began + seconds)
            elif self.stops.more and value not in self.stops.arrived:
                await self.ask(value, True, began + seconds)
            else:
                await self.change(value, live=True)
                drawn[move] = time.monotonic()
        released = time.monotonic()
        await self.change(self.values[to])
        answered = time.monotonic()
        from_stops = np.maximum([self._first_near(place) for place in places], times)
        drawn = np.minimum(np.minimum(drawn, from_stops), answered)
        return np.minimum.accumulate(drawn[::-1])[::-1] - times, answered - released

    def _first_near(self, place):
        near = self.values[max(0, place - REACH) : place + REACH + 1]
        return min(self.stops.arrived.get(value, np.inf) for value in near)

    async def _ask_ahead(self, near, rest_until, end):
        if not self.stops.more:
            await asyncio.sleep(rest_until - time.monotonic())
        elif time.monotonic() < self.busy_until:
            await asyncio.sleep(min(self.busy_until, rest_until) - time.monotonic())
        else:
            await self.ask(near, False, end)

    async def ask(self, near, urgent, end):
        """At `end` a real change is due, which does not wait for the answer."""
        stops = self.stops
        ask = {"player": self.scene["ahead"]["player"], "slider": self.slider, "near": near}
        ask |= {"has": list(stops.arrived), "base": stops.digest, "urgent": urgent}
        self.asked = self.asked or (await self.visitor.post("ahead", "ask", ask), stops)
        try:
            await asyncio.wait_for(self.visitor.finished(), end - time.monotonic())
        except TimeoutError:
            return
        self._receive()

    def _receive(self):
        parcel = self.visitor.components["ahead"].proto.bytes
        head = json.loads(parcel[: parcel.find(b"\n")] or b"{}")
        if not self.asked or head.get("answers") != self.asked[0]:
            return
        (_, stops), self.asked = self.asked, None
        if head["base"]:
            stops.digest, stops.arrived = head["digest"], {}
        for _, value, size in head["stops"]:
            stops.arrived[value] = time.monotonic() if size else np.inf
        stops.more = head["more"]
        if not head["stops"]:
            self.busy_until = time.monotonic() + BUSY
