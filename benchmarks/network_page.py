"""The page on networks, timed in Chromium. Run as `python -m benchmarks.network_page`."""

from tests.browser.harness import chromium, serve

from .stopwatch import click_track, frames_a_second, median, once, row, visit


def changes(browser, url):
    """From the input to the first frame of the new run, all 1,000 epochs of which have arrived."""
    page, _ = visit(browser, f"{url}/network?at=1000")
    shapes = page.locator("[data-style=pictures] button")
    wider = page.get_by_role("button", name="+ unit")
    row("\nA change", "ms")
    row("rate", median(page, click_track(page, page.get_by_test_id("lr")), 5))
    once(page, page.get_by_role("button", name="Reset").click)
    row("data", median(page, lambda turn: shapes.nth(turn % 5).click(), 5))
    row("layers", median(page, lambda _: wider.click(), 5))
    for name in ("Dead ReLUs", "Vanishing gradient", "Too small", "Overfitting", "Map"):
        row(name, float(once(page, page.get_by_role("button", name=name, exact=True).click)))
    page.context.close()


def playing(browser, url):
    row("\nPlaying", "frames/s", "worst ms")
    for query in ("hidden=8,8", "hidden=32,32"):
        page, _ = visit(browser, f"{url}/network?{query}")
        page.wait_for_timeout(1000)
        row(query, *map(float, frames_a_second(page.get_by_test_id("player"))))
        page.context.close()


if __name__ == "__main__":
    with serve() as server, chromium() as instance:
        changes(instance, server.url)
        playing(instance, server.url)
