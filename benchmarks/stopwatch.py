"""Timing inside the browser: from the visitor's input event to the frame with its result."""

import os
import statistics
import time

from tests.browser.harness import LAPTOP, ROOT, serve

# What is on show, for the player and for a plain `st.plotly_chart`; null until it has drawn.
_SHOWN = """
window.shown = () => {
    const players = [...document.querySelectorAll('[data-testid=player][data-lr]')];
    // A slider's new path may be drawn before any answer comes, and then only the rates differ.
    const marks = players.map(({ player: { scene }, dataset }) =>
        [scene.tools.page, scene.answers, dataset.lr]);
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


def row(name, *figures):
    cells = (f"{x:>10.0f}" if isinstance(x, float) else f"{x:>10}" for x in figures)
    print(f"{name:<46}" + "".join(cells), flush=True)


def times(a, b):
    return f"{a / b:.2f}×"


def visit(browser, url, **options):
    """A new visitor with an empty cache. Returns the page and the milliseconds to its picture."""
    return open_tab(browser.new_context(**LAPTOP, **options), url)


def open_tab(context, url):
    """The same for a visitor who may have been here before."""
    page = context.new_page()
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


def turns(page, act, count, pause=0.15):
    """Milliseconds for each `act(i)`. The next begins a `pause` after the server has answered."""
    taken = []
    for turn in range(count):
        taken.append(once(page, lambda turn=turn: act(turn)))
        page.wait_for_function("!document.querySelector('[data-testid=player][aria-busy=true]')")
        time.sleep(pause)
    return taken


def median(page, act, count=5):
    """The median of `act(i)` over several turns, after one that is not counted."""
    return statistics.median(turns(page, act, count + 1)[1:])


def click_track(page, slider):
    """Clicks another place on a slider's track at each turn."""
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    y = box["y"] + box["height"] - (20 if box["height"] > 40 else box["height"] / 2)
    # The first click goes to the half that the thumb is not in.
    low = slider.evaluate("input => input.value / input.max < 0.47")
    shares = (0.6, 0.3) if low else (0.3, 0.6)
    return lambda turn: page.mouse.click(
        box["x"] + box["width"] * (shares[turn % 2] + turn / 100), y
    )


def frames_a_second(player, seconds=2.4):
    """Over a whole run at four times its speed: frames a second, and the longest gap in ms."""
    return player.evaluate(
        """(root, seconds) => new Promise((done) => {
            root.querySelector('.dl-replay').click();
            root.player.clock.speed = 4;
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
