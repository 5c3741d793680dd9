"""The first run and the first picture on an empty kernel cache, against the same on a full one.

Each is timed in a new process. The picture is the landing page's, from the visitor's request to
its whole scene, under a bare `streamlit run`; what the browser then does is the same for both.
"""

import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial

from core import warmup
from tests.browser.harness import ROOT, free_port, running
from tests.hosting.visitor import Visitor, finish

DESCEND = 'import core; core.descend("(1 - x)^2 + 100(y - x^2)^2", [-1.2, 1], "adam")'
FIT = "from core.fitting.samples.datasets import DATASETS as D; D['pizza'].fit().run.verdict"


@contextmanager
def ended_after(process):
    """The process that compiles would go on, and slow what is timed next."""
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def script(source, **how):
    began = time.perf_counter()
    with ended_after(subprocess.Popen([sys.executable, "-c", source], **how)) as process:
        assert process.wait() == 0
        return time.perf_counter() - began


def picture(**how):
    async def visit(url):
        began = time.perf_counter()
        async with Visitor.connected(url) as visitor:
            await visitor.open()
            assert visitor.scenes()
            return time.perf_counter() - began

    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true"]
    command += ["--server.address=127.0.0.1", f"--server.port={port}"]
    with running(command, port, "", **how) as server, ended_after(server):
        return finish(visit(server.url))


def main():
    warmup.warm_up()
    jobs = {
        "The first core.descend": partial(script, DESCEND),
        "The first core.fit, least squares": partial(script, FIT),
        "The landing page's first picture": picture,
    }
    how = {"cwd": ROOT, "start_new_session": True}
    print(f"{'':36}{'cold s':>8}{'warm s':>8}{'ratio':>7}")
    for task, job in jobs.items():
        cold = warm = math.inf
        for _ in range(3):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
                cold = min(cold, job(env=os.environ | {"NUMBA_CACHE_DIR": empty}, **how))
            warm = min(warm, job(**how))
        print(f"{task:36}{cold:8.2f}{warm:8.2f}{cold / warm:7.1f}")


if __name__ == "__main__":
    main()
