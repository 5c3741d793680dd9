"""Timing inside the browser: from the visitor's input event to the frame with its result."""

import os
import statistics
import time

from tests.browser.harness import LAPTOP, ROOT, serve

# What is on show, for the player and for a plain `st.plotly_chart`; null until it has drawn.
_SHOWN = """
window.shown = () => {
    const players = [...document.querySelectorAll('[data-testid=player][data-lr]')];
    const marks = players.map(({ player: { scene } }) => scene.tools.page + scene.answers);
    if (marks.length) return marks.join();
    const plot = document.querySelector('.js-plotly-plot');
    return plot?.querySelector('.scatterlayer .trace') ? plot._fullLayout.meta : null;
};
// Resolves once the next frame in which `ready()` holds has been painted.
window.painted = (ready) => new Promise((done, fail) => {
    setTimeout(() => fail(new Error('no new picture')), 40_000);
    const finish = () => done(performance.now());
    const look = () => (ready() ? setTimeout(finish) : requestAnimationFrame(look));
    requestAnimationFrame(look);
});
window.firstPicture = painted(() => shown() !== null);
for (const name of ['pointerdown', 'keydown', 'change'])
    addEventListener(name, (event) => (window.acted ??= event.timeStamp), true);
"""


def peer(name):
    """A server for one of the pages in benchmarks/peers, with the app's own Streamlit settings."""
    return serve(f"benchmarks/peers/{name}_page.py", env=os.environ | {"PYTHONPATH": str(ROOT)})


def visit(browser, url):
    """A new visitor with an empty cache. Returns the page and the milliseconds to its picture."""
    page = browser.new_context(**LAPTOP).new_page()
    page.set_default_timeout(180_000)
    page.add_init_script(_SHOWN)
    page.goto(url)
    return page, page.evaluate("firstPicture")


def once(page, act):
    """Milliseconds from the first input event of `act()` to the new picture."""
    page.evaluate(
        "() => { const was = shown(); acted = null;"
        " window.result = painted(() => ![was, null].includes(shown())) }"
    )
    act()
    return page.evaluate("result.then((end) => end - acted)")


def median(page, act, times=7, pause=0.35):
    """The median of `act(i)` over several turns, after one that is not counted."""
    taken = []
    for turn in range(times + 1):
        taken.append(once(page, lambda turn=turn: act(turn)))
        time.sleep(pause)
    return statistics.median(taken[1:])


def frames_a_second(player, seconds=9):
    """While the player plays from the start: frames a second, and the longest gap in ms."""
    return player.evaluate(
        """(root, seconds) => new Promise((done) => {
            root.querySelector('.dl-replay').click();
            const times = [];
            const tick = (now) => {
                times.push(now);
                if (now - times[0] < 1000 * seconds) return requestAnimationFrame(tick);
                const gaps = times.slice(1).map((time, i) => time - times[i]);
                done([1000 * gaps.length / (now - times[0]), Math.max(...gaps)]);
            };
            requestAnimationFrame(tick);
        })""",
        seconds,
    )
