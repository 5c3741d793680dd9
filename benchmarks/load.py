"""A lecture hall on one process: 300 visitors who change a slider every 3 s, then 100 who drag.

Run as `python -m benchmarks.load`; see `--help`. It starts its own servers, on loopback. Between
changes a visitor points at the next slider, and so asks for its stops as a browser does. A wait
is timed from sending a change to receiving the whole answer, so the browser's drawing is not in it.
"""

import argparse
import asyncio
import random
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import psutil
from websockets.exceptions import WebSocketException

from benchmarks import stopwatch
from benchmarks.browser import peer_controls
from core.runtime.limits import MEGABYTE, upload_limits
from tests.browser.harness import ADDRESSES, chromium
from tests.hosting.hand import Hand
from tests.hosting.servers import launch
from tests.hosting.visitor import PageError, Visitor

PACE = 3.0  # seconds between a visitor's changes
POINTING, DRAG = 0.5, 2.0  # seconds of them spent resting on the slider, and dragging it
PATIENCE = 30.0  # seconds after which a change counts as unanswered
MOST_MEGABYTES = 6000  # a run ends there, before it takes the machine down
# Noise keeps every run going until the budget of work is spent. Each seed is a new map.
LARGEST_MAP = "/maps?surface=rastrigin&optimizer=adam&steps=1000000000&noise=1&seed={}"
FAILURES = (PageError, TimeoutError, OSError, WebSocketException)

WITH_SLIDERS = [address for address in ADDRESSES if address not in ("/check", "/examples")]


@dataclass
class Tally:
    waits: dict = field(default_factory=lambda: defaultdict(list))  # seconds, by address
    moves: list = field(default_factory=list)  # seconds that each move of a drag waited
    alone: dict = field(default_factory=dict)  # CPU seconds for a change, by address
    heavy: list = field(default_factory=list)  # seconds that each heavy job took
    errors: Counter = field(default_factory=Counter)
    memory: list = field(default_factory=list)  # megabytes, once a second
    cpu: float = 0.0

    def fail(self, address, error):
        self.errors[f"{address}: {str(error) or f'no answer in {PATIENCE:.0f} s'}"] += 1


class Lecture:
    """It begins when all are seated. Arriving together is the subject of rush.py."""

    def __init__(self, visitors, seconds):
        self.door, self.begun = asyncio.Semaphore(4), asyncio.Event()
        self.missing, self.seconds, self.end = visitors, seconds, np.inf

    async def take_seat(self):
        self.missing -= 1
        if self.missing == 0:
            self.end = time.monotonic() + PACE + self.seconds
            self.begun.set()
        await self.begun.wait()


async def move_player_slider(visitor, dice):
    """A click anywhere on a track, with no time to ask for stops."""
    hand = Hand(visitor)
    hand.choose(dice)
    await hand.change(dice.choice(hand.values))


def clicking(visitor, dice, tally):
    """Like the other kinds of visitor, gives a function that makes one change at the time `due`."""
    hand = Hand(visitor)

    async def change(due):
        hand.choose(dice)
        await asyncio.sleep(due - POINTING - time.monotonic())
        await hand.point(due - time.monotonic())
        return await timed(hand.change(dice.choice(hand.values)))

    return change


def dragging(visitor, dice, tally):
    hand = Hand(visitor)

    async def change(due):
        hand.choose(dice)
        await asyncio.sleep(due - DRAG - POINTING - time.monotonic())
        await hand.point(POINTING)
        moves, release = await hand.drag(dice.randrange(len(hand.values)), DRAG)
        tally.moves.extend(moves)
        return release

    return change


def on_streamlit_slider(visitor, dice, tally):
    async def change(due):
        await asyncio.sleep(due - time.monotonic())
        slider = visitor.find("slider")[0]
        value = dice.uniform(slider.proto.min, slider.proto.max)
        return await timed(visitor.set(slider, double_array_value={"data": [value]}))

    return change


async def timed(work):
    began = time.monotonic()
    await work
    return time.monotonic() - began


async def attend(url, address, kind, dice, lecture, tally):
    """One visitor. One who is let down reloads the page, as a person would."""
    while time.monotonic() < lecture.end:
        try:
            async with Visitor.connected(url) as visitor:
                async with lecture.door:
                    await asyncio.wait_for(visitor.open(address), PATIENCE)
                await lecture.take_seat()
                change = kind(visitor, dice, tally)
                due = time.monotonic() + dice.uniform(1, 2) * PACE
                while due < lecture.end:
                    tally.waits[address].append(await asyncio.wait_for(change(due), PATIENCE))
                    due = max(due + PACE, time.monotonic())
                await asyncio.sleep(lecture.end - time.monotonic())
                return
        except FAILURES as error:
            tally.fail(address, error)
            await asyncio.sleep(PACE)


def largest_csv():
    """Twenty columns of numbers, just under the upload limit."""
    table = np.random.default_rng(0).normal(size=(10_000, 20))
    table[:, -1] += table[:, :-1].sum(axis=1)
    block = "".join(",".join(f"{x:.4f}" for x in row) + "\n" for row in table).encode()
    header = ",".join(f"c{i}" for i in range(20)).encode() + b"\n"
    return header + block * ((upload_limits().megabytes * MEGABYTE - len(header)) // len(block))


async def burden(url, data, end, tally):
    """The visitor who uploads `data`, or without any asks for the largest map, once a minute."""
    await asyncio.sleep(3 * PACE)
    while time.monotonic() < end:
        began = time.monotonic()
        try:
            async with asyncio.timeout(120), Visitor.connected(url) as visitor:
                await visitor.open("/your_data" if data else LARGEST_MAP.format(len(tally.heavy)))
                if data:
                    await visitor.upload("largest.csv", data)
            tally.heavy.append(time.monotonic() - began)
        except FAILURES as error:
            tally.fail("heavy visitor", error)
        await asyncio.sleep(min(began + 60, end) - time.monotonic())


def cpu_seconds(process):
    times = process.cpu_times()
    return times.user + times.system


async def rehearse(url, process, address, kind):
    """The teacher clicks through a page before the class. Returns the CPU seconds of a change."""
    async with Visitor.connected(url) as teacher:
        await teacher.open(address)
        change = (clicking if kind is dragging else kind)(teacher, random.Random(address), None)
        await change(0)
        cpu, changes = cpu_seconds(process), 0
        while changes < 30 and cpu_seconds(process) - cpu < 3:
            await change(0)
            changes += 1
        return (cpu_seconds(process) - cpu) / changes


async def until_idle(process):
    """A new server goes on loading or compiling kernels for a while."""
    cpu = -1.0
    while cpu_seconds(process) - cpu > 0.02:
        cpu = cpu_seconds(process)
        await asyncio.sleep(0.5)


async def hall(server, addresses, kind, visitors, options, heavy=None):
    tally, process = Tally(), psutil.Process(server.pid)
    data = largest_csv() if heavy == "upload" else None
    await until_idle(process)
    for address in addresses:
        tally.alone[address] = await rehearse(server.url, process, address, kind)
    lecture = Lecture(visitors, 60 * options.minutes)
    people = [
        attend(server.url, addresses[i % len(addresses)], kind, random.Random(i), lecture, tally)
        for i in range(visitors)
    ]
    tasks = [asyncio.create_task(person) for person in people]
    await asyncio.wait_for(lecture.begun.wait(), PATIENCE + visitors)
    cpu = cpu_seconds(process)
    if heavy:
        tasks.append(asyncio.create_task(burden(server.url, data, lecture.end, tally)))
    while tasks:
        done, tasks = await asyncio.wait(tasks, timeout=1)
        for task in done:
            task.result()
        tally.memory.append(process.memory_info().rss / MEGABYTE)
        if tally.memory[-1] > MOST_MEGABYTES:
            tally.errors[f"stopped at {MOST_MEGABYTES} MB"] += 1
            break
    tally.cpu = cpu_seconds(process) - cpu
    if tracebacks := server.log.read_text().count("Traceback"):
        tally.errors["tracebacks in the server's log"] = tracebacks
    return tally


def report(name, tally):
    everyone = [wait for waits in tally.waits.values() for wait in waits]
    print(f"\n{name:<14}{'answered':>9}{'p50 ms':>9}{'p95 ms':>9}{'most ms':>9}{'CPU ms':>9}")
    rows = [(address, tally.waits[address], cpu) for address, cpu in tally.alone.items()]
    rows.append(("all", everyone, tally.cpu / len(everyone) if everyone else np.nan))
    for address, waits, cpu in rows:
        figures = 1000 * np.append(np.percentile(waits or [np.nan], [50, 95, 100]), cpu)
        print(f"{address:<14}{len(waits):>9}" + "".join(f"{ms:>9.0f}" for ms in figures))
    late = [wait for waits in tally.waits.values() for wait in waits[2 * len(waits) // 3 :]]
    print(f"In the last third of the changes, p95 {1000 * np.percentile(late or 0, 95):.0f} ms.")
    print("CPU is for one change: of a page, with one visitor; of all, under the whole load.")
    if tally.moves:
        moves = 1000 * np.array(tally.moves)
        print(
            f"Those are releases. Of {len(moves)} moves, {np.mean(moves == 0):.0%} drew at once;",
            end=" ",
        )
        print("p95 {:.0f} ms, most {:.0f} ms.".format(*np.percentile(moves, [95, 100])))
    tenths = np.array_split(tally.memory, min(10, len(tally.memory)))
    print("MB, most in each tenth of the run:", *(f"{max(tenth):.0f}" for tenth in tenths))
    if tally.heavy:
        print("Heavy jobs, s:", *(f"{seconds:.1f}" for seconds in tally.heavy))
    print(f"Errors: {tally.errors.total()}")
    for error, count in tally.errors.most_common(5):
        print(f"  {count} × {error}")


CASES = {
    "click": (WITH_SLIDERS, clicking, 300),
    "half": (WITH_SLIDERS, clicking, 150),
    "drag": (WITH_SLIDERS, dragging, 100),
    "maps": (["/maps"], dragging, 100),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1.0, help="for each case")
    parser.add_argument("--visitors", type=int, help="in place of each case's own number")
    parser.add_argument("--heavy", choices=["map", "upload"], help="one more visitor's largest job")
    parser.add_argument("--only", nargs="+", choices=[*CASES, "minimal", "frames"])
    parser.add_argument("--pages", nargs="+", help="in place of each case's own addresses")
    options = parser.parse_args()
    chosen = options.only or [*CASES, "minimal", "frames"]
    for name, (addresses, kind, visitors) in CASES.items():
        if name in chosen:
            visitors = options.visitors or visitors
            with launch() as server:  # a new one, so that no case finds another's scenes
                run = hall(
                    server, options.pages or addresses, kind, visitors, options, options.heavy
                )
                report(f"{visitors} {name}", asyncio.run(run))
    if "minimal" in chosen:
        with chromium() as browser:
            waits = peer_controls(browser, "minimal", 11)
        print("\nA lone visitor to the minimal page waits, in the browser, ms:", end=" ")
        print("{:.0f} for its slider, {:.0f} for its radio buttons".format(*waits))
    if "frames" in chosen:
        with stopwatch.peer("frames") as server:
            run = hall(server, ["/"], on_streamlit_slider, options.visitors or 100, options)
            report("go.Frame", asyncio.run(run))


if __name__ == "__main__":
    main()
