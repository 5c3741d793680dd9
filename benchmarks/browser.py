"""Every action on every page, timed in Chromium, against two plain Streamlit pages of the race.

Run as `python -m benchmarks.browser [visits] [controls] [pages] [frames] [exports]`.
The peers use our engine and our Streamlit settings, so only the way of drawing differs.
"""

import statistics
import sys
import time

from tests.browser.harness import ADDRESSES, LAPTOP, chromium, settled
from tests.hosting.servers import launch
from ui.shell.menu import PAGES

from .stopwatch import click_track, frames_a_second, median, once, open_tab, peer, row, times, visit


def first_visit(browser, url):
    page, taken = visit(browser, url)
    page.context.close()
    return taken


def visits(browser, app):
    """With an empty browser cache. Each round visits every address once, so all share the noise."""
    with peer("minimal") as minimal:
        urls = {"minimal page": minimal.url} | {address: app.url + address for address in ADDRESSES}
        rounds = [[first_visit(browser, url) for url in urls.values()] for _ in range(3)]
    warm = dict(zip(urls, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    row("\nFirst visit", "ms", "÷ minimal")
    for name, taken in warm.items():
        row(f"warm server, {name}", taken, times(taken, warm["minimal page"]))
    for address in ("/", "/your_data"):
        with launch() as fresh:
            taken = first_visit(browser, fresh.url + address)
        row(f"server just started, {address}", taken, times(taken, warm["minimal page"]))


def peer_controls(browser, name, turns):
    """What a lone visitor waits on a peer page, for its slider and for its choice of surface."""
    with peer(name) as server:
        page, _ = visit(browser, server.url)
        slider = median(page, click_track(page, page.get_by_test_id("stSlider")), turns)
        labels = [page.get_by_text(word, exact=True) for word in ("bowl", "ravine")]
        surface = median(page, lambda turn: labels[turn % 2].click(), turns)
        page.context.close()
    return slider, surface


def controls(browser, app):
    minimal, minimal_surface = peer_controls(browser, "minimal", 11)
    frames, _ = peer_controls(browser, "frames", 1)
    page, _ = visit(browser, app.url + "/race")
    slider = median(page, click_track(page, page.get_by_test_id("lr").first), 11)
    landscape = page.get_by_role("combobox", name="Landscape")
    surface = median(page, lambda turn: landscape.select_option(["bowl", "ravine"][turn % 2]), 11)
    page.context.close()
    row("\nThe race", "ours ms", "peer ms", "sooner")
    row("rate slider, against the minimal page", slider, minimal, times(minimal, slider))
    # Streamlit's slider waits a moment before it sends; its radio buttons do not.
    row(
        "  against that page's radio buttons",
        slider,
        minimal_surface,
        times(minimal_surface, slider),
    )
    row("rate slider, against go.Frame", slider, frames, times(frames, slider))
    row(
        "surface, against the minimal page",
        surface,
        minimal_surface,
        times(minimal_surface, surface),
    )


def typing(box, texts):
    def act(turn):
        box.fill(texts(turn))
        box.page.evaluate("acted = null")
        box.press("Enter")

    return act


def clicking(page, frame):
    frame.scroll_into_view_if_needed()
    box = frame.bounding_box()
    x, y = box["x"] + box["width"] * 0.35, box["y"] + box["height"] * 0.35
    return lambda turn: page.mouse.click(x + 17 * turn, y + 9 * turn)


def unfolded(page, control):
    """`control`, with the players' folds opened if it is not in sight."""
    if not control.count():
        page.locator(".dl-fold").evaluate_all("all => all.forEach((fold) => (fold.open = true))")
    return control.first


def work_controls(page):
    """Milliseconds for each kind of control that is in sight in the page's last player."""
    player = page.get_by_test_id("player").last

    def find(selector):
        return player.locator(selector).filter(visible=True)

    slider = typed = click = button = spatial = "–"
    if (number := find(".dl-ranged:has([data-testid=lr]) .dl-number").first).count():
        lr = float(number.input_value())
        typed = median(page, typing(number, lambda turn: f"{lr * (0.9 - 0.05 * turn):.3g}"), 3)
        slider = median(page, click_track(page, find("[data-testid=lr]").first))
    if (pickable := find(".dl-pickable")).count():
        click = median(page, clicking(page, pickable.last), 3)
    if (solid := find(".dl-bar button").filter(has_text="3-D")).count():
        spatial = once(page, solid.click)
        once(page, solid.locator("..").locator("button").first.click)
    if (buttons := find(".dl-side .dl-buttons:has(button + button)").first).count():
        button = median(page, lambda turn: buttons.locator("button").nth(1 - turn % 2).click(), 3)
    return slider, typed, click, button, spatial


def pages(browser, app):
    """One visitor goes through the menu and works each kind of control that a page has."""
    row("\nEach page, ms", "switch", "slider", "typed", "click", "button", "3-D")
    page, _ = visit(browser, app.url + ADDRESSES[-1])
    for name, address in zip(PAGES, ADDRESSES, strict=True):
        switch = once(page, page.locator(f".st-key-to-{name} a").click)
        page.locator("[data-test-script-state=notRunning]").wait_for()
        page.wait_for_function("!document.querySelector('[data-testid=player]:not([data-lr])')")
        row(address, switch, *work_controls(page))
    page.close()
    heavy_jobs(page.context, app)
    page.context.close()


def heavy_jobs(context, app):
    row("\nLarger jobs", "ms")
    page, _ = open_tab(context, app.url + "/race")
    adder = unfolded(page, page.get_by_role("combobox", name="Add an optimizer"))
    row("enter all optimizers", once(page, lambda: adder.select_option("all")))
    row("their rate slider", median(page, click_track(page, page.get_by_test_id("lr").first)))
    tune = unfolded(page, page.get_by_role("button", name="fair race"))
    row("tune them all", once(page, tune.click))
    page.close()
    page, _ = open_tab(context, app.url + "/race?surface=own")
    box = unfolded(page, page.get_by_role("textbox", name="Function"))
    row("a newly typed function", median(page, typing(box, lambda i: f"sin(x) + {i + 2}y² + x²/9")))
    page.close()
    page, _ = open_tab(context, app.url + "/maps")
    rate = unfolded(page, page.locator(".dl-ranged .dl-number"))
    row("a new 200 × 200 basin map", median(page, typing(rate, lambda i: f"0.00{211 + i}")))


def frames(browser, app):
    row("\nPlaying", "frames/s", "worst ms")
    context = browser.new_context(**LAPTOP)
    long = "/race?surface=rosenbrock&stop=none&steps="
    for name, address in {
        "three curves": "/",
        "contour": "/race",
        "3-D": "/race?solid=1",
        "3-D, dark": "/race?solid=1",
        "3-D, a fit": "/regression?solid=1",
        "100 steps": f"{long}100",
        "100,000 steps": f"{long}100000",
        **{address: address for address in ADDRESSES[2:]},
    }.items():
        page, _ = open_tab(context, app.url + address)
        page.emulate_media(color_scheme="dark" if "dark" in name else "light")
        page.wait_for_timeout(2000 if "3-D" in name else 500)
        row(name, *map(float, frames_a_second(page.get_by_test_id("player").first)))
        page.close()
    context.close()


def exports(browser, app):
    row("\nExports of the race", "ms")
    page, _ = visit(browser, app.url + "/race")
    player = page.get_by_test_id("player")
    player.get_by_role("button", name="Export", exact=True).click()
    for choice in player.get_by_test_id("export").locator(".dl-choice").all():
        began = time.perf_counter()
        with page.expect_download():
            choice.click()
        row(choice.locator("b").inner_text(), 1000 * (time.perf_counter() - began))
        settled(player)
    page.context.close()


if __name__ == "__main__":
    topics = {topic.__name__: topic for topic in (visits, controls, pages, frames, exports)}
    with launch() as server, chromium() as instance:
        for name in sys.argv[1:] or topics:
            topics[name](instance, server)
