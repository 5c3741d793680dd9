"""Start Descent Lab: `descent-lab [OPTIONS]`, or `python launcher.py [OPTIONS]` in a checkout.

It listens on localhost. The options are those of `streamlit run`, for instance

  --server.port=8600
  --server.address=0.0.0.0     let other machines in
  --server.headless=true       open no browser
  --server.baseUrlPath=lab     serve under /lab
"""

import gc
import os
import pkgutil
import signal
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent

# Enough to load compiled kernels, so that a server that answers is ready. Compiling them takes
# longer, and goes on behind a page that says so.
_WARM_UP_SECONDS = 3.0


def main() -> None:
    options = sys.argv[1:]
    if {"-h", "--help"} & set(options):
        print(__doc__)
        return
    os.chdir(HERE)  # or Streamlit would mix in the settings of the folder we were started from
    _set_defaults()
    _stay_private()
    _warm_up()
    for stop in (signal.SIGINT, signal.SIGTERM):  # the server raises it again once it has stopped
        signal.signal(stop, lambda *_: sys.exit())

    from streamlit.web import cli

    cli.main(["run", str(HERE / "server.py"), *options], prog_name="descent-lab")


def _set_defaults() -> None:
    """What .streamlit/config.toml cannot say. An option on the command line still wins."""
    from core.errors import InputError
    from core.runtime import memory
    from core.runtime.limits import upload_limits

    # Not in the file, because Community Cloud reads that too and must listen to its proxy.
    os.environ.setdefault("STREAMLIT_SERVER_ADDRESS", "localhost")
    # Visitors are threads already. More of them in NumPy would only spin, waiting for a core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        upload_limits(), memory.budget()  # a bad setting is named now, not at the first upload
    except InputError as error:
        sys.exit(str(error))


def _stay_private() -> None:
    """Streamlit looks up this machine's addresses, the public one at an outside service, to print
    them and when a foreign page connects. It has no setting to turn that off."""
    from streamlit import net_util

    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)


def _warm_up() -> None:
    import ui
    from core import warmup

    # Before any thread starts: two threads that import one package can trip over each other.
    for module in pkgutil.walk_packages(ui.__path__, f"{ui.__name__}."):
        import_module(module.name)
    warmup.start(wait=_WARM_UP_SECONDS)
    gc.collect()
    gc.freeze()  # all of this stays for good, so later collections need not look at it


if __name__ == "__main__":
    main()
