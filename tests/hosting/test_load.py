"""The simulated visitors of benchmarks/load.py really change what the server shows."""

import math
import random
import time

import pytest

from benchmarks import load

from .hand import Hand
from .servers import launch
from .visitor import Visitor, finish


@pytest.fixture(scope="module")
def server():
    with launch() as process:
        yield process


@pytest.mark.parametrize("address", load.WITH_SLIDERS)
def test_a_visitor_gets_stops_and_moves_a_slider_on_every_page_that_has_one(server, address):
    async def drag():
        async with Visitor.connected(server.url) as visitor:
            await visitor.open(address)
            hand = Hand(visitor)
            hand.choose(random.Random(1))
            await hand.ask(hand.values[7], urgent=True, end=time.monotonic() + 60)
            assert hand.stops.arrived[hand.values[7]] < math.inf
            await hand.drag(7, 0.05)
            return hand.value, hand.values[7]

    shown, wanted = finish(drag())
    assert shown == wanted
