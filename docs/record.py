"""Records the README's animation from the running app: `python -m docs.record`."""

import io
from pathlib import Path

from PIL import Image

from tests.browser.harness import LAPTOP, chromium, drawn, serve

PACE = 10  # frames a second, of a play that takes about ten seconds
SIZE = (1024, 576)
SHOW = """(root, seconds) => {
    const { player } = root;
    player.transport.use((clock) => clock.seek(clock.positionAt(seconds)));
    player.clock.slow = seconds < 3.5;
    player.draw();
}"""


def frames(page):
    player = drawn(page)
    page.evaluate("document.fonts.ready")
    page.wait_for_timeout(2000)  # a surface is drawn a moment later
    for tick in range(107):
        player.evaluate(SHOW, tick / PACE)
        yield Image.open(io.BytesIO(page.screenshot())).convert("RGB").resize(SIZE, Image.LANCZOS)


def main():
    film, durations = [], []
    with serve() as server, chromium() as browser:
        for address in ("/", "/race?solid=1", "/check"):
            page = browser.new_page(**LAPTOP)
            page.goto(server.url + address)
            shots = list(frames(page))
            palette = shots[-1].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
            film += [shot.quantize(palette=palette, dither=Image.Dither.NONE) for shot in shots]
            durations += [1000 // PACE] * (len(shots) - 1) + [1500]
            page.close()
    path = Path(__file__).parent / "descent.gif"
    film[0].save(path, save_all=True, append_images=film[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
