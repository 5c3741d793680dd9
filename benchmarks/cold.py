"""The first run and the first picture on an empty kernel cache, against the same on a full one.

Each is timed in a new process. The picture is the landing page's, from the visitor's request to
its whole scene, under a bare `streamlit run`; what the browser then does is the same for both.
"""

import os
import subprocess
import sys
import tempfile
import time

from tests.browser.harness import ROOT, serve
from tests.hosting.visitor import Visitor, finish

DESCEND = 'import core; core.descend("(1 - x)^2 + 100(y - x^2)^2", [-1.2, 1], "adam")'
FIT = "from core.fitting.samples.datasets import DATASETS as D; D['pizza'].fit().run.verdict"


def script(source):
    def seconds(env):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", source], cwd=ROOT, env=env, check=True)
        return time.perf_counter() - began

    return seconds


def picture(env):
    async def visit(url):
        began = time.perf_counter()
        async with Visitor.connected(url) as visitor:
            await visitor.open()
            assert visitor.scenes()
        return time.perf_counter() - began

    with serve(env=env) as server:
        return finish(visit(server.url))


def main():
    jobs = {"The first core.descend": script(DESCEND), "The first core.fit": script(FIT)}
    print(f"{'':36}{'cold s':>8}{'warm s':>8}{'ratio':>7}")
    for task, job in (jobs | {"The landing page's first picture": picture}).items():
        with tempfile.TemporaryDirectory() as folder:
            env = os.environ | {"NUMBA_CACHE_DIR": folder}
            cold = job(env)
            script("from core import warmup; warmup.warm_up()")(env)  # waits for the compiler
            warm = min(job(env) for _ in range(2))
        print(f"{task:36}{cold:8.2f}{warm:8.2f}{cold / warm:7.1f}")


if __name__ == "__main__":
    main()
