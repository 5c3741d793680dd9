"""From far away: a first visit, a second, and a slider, through the relay in Chromium.

Run as `python -m benchmarks.distance [ROUNDS]`. The servers are warm, and each round visits every
one, so that all share the noise. A visit ends with the first painted picture, which ours plays.
"""

import statistics
import sys
from contextlib import ExitStack

from tests.browser.harness import chromium, serve
from tests.hosting.servers import launch

from .relay import BYTES_A_SECOND, ROUND_TRIP, Relay
from .stopwatch import click_track, open_tab, peer, row, times, turns, visit

PEER = "minimal page"
# Chromium takes brotli from loopback as it does over HTTPS, but not over plain HTTP.
PLAIN_HTTP = {"extra_http_headers": {"Accept-Encoding": "gzip, deflate"}}


def two_visits(browser, far, address, options):
    """Milliseconds and kilobytes to the picture, with an empty cache and then with a full one."""
    before = far.down.carried
    page, first = visit(browser, far.url + address, **options)
    first_bytes = far.down.carried - before
    page.wait_for_load_state("networkidle")
    page.close()
    before = far.down.carried
    page, second = open_tab(page.context, far.url + address)
    second_bytes = far.down.carried - before
    page.context.close()
    return first, first_bytes / 1000, second, second_bytes / 1000


def slider(browser, url):
    """Milliseconds to the new path: at a first touch with no warning, and the median after it."""
    page, _ = visit(browser, url)
    track = page.get_by_test_id("lr").or_(page.get_by_test_id("stSlider")).first
    page.wait_for_load_state("networkidle")
    first, *later = turns(page, click_track(page, track), 8, pause=0.6)
    page.context.close()
    return first, statistics.median(later)


def main(rounds=3):
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        servers = [stack.enter_context(one) for one in (launch(), serve(), peer("minimal"))]
        launcher, bare, minimal = (stack.enter_context(Relay(one.url)) for one in servers)
        for server in servers:
            visit(browser, server.url)[0].context.close()
        cases = {
            PEER: (minimal, "/", {}),
            "launcher, /": (launcher, "/", {}),
            "launcher, /race": (launcher, "/race", {}),
            "launcher, /race, gzip as over plain HTTP": (launcher, "/race", PLAIN_HTTP),
            "bare server, /race": (bare, "/race", {}),
        }
        taken = {name: [] for name in cases}
        for _ in range(rounds):
            for name, case in cases.items():
                taken[name].append(two_visits(browser, *case))
        medians = {
            name: [*map(statistics.median, zip(*taken[name], strict=True))] for name in cases
        }
        print(f"A round trip of {1000 * ROUND_TRIP:.0f} ms, {BYTES_A_SECOND * 8e-6:.0f} Mbit/s")
        row("Visits", "first ms", "kB", "sooner", "second ms", "kB", "sooner")
        for name, figures in medians.items():
            sooner = [times(medians[PEER][i], figures[i]) for i in (0, 2)]
            row(name, *figures[:2], sooner[0], *figures[2:], sooner[1])

        row("\nSlider to new path", "first ms", "later ms", "sooner")
        theirs = slider(browser, minimal.url)
        row(PEER, *theirs)
        for name, far in {"launcher, /race": launcher, "bare server, /race": bare}.items():
            ours = slider(browser, far.url + "/race")
            row(name, *ours, times(theirs[1], ours[1]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
