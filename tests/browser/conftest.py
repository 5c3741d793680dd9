import pytest
from playwright.sync_api import expect

from tests.hosting.servers import launch

from .harness import LAPTOP, chromium

expect.set_options(timeout=60_000)  # a first visit may have to compile the engine


@pytest.fixture(scope="session")
def server():
    """What `make run` starts. Tests of the bare `streamlit run` start their own."""
    with launch() as process:
        yield process


@pytest.fixture(scope="session")
def browser():
    with chromium() as instance:
        yield instance


@pytest.fixture
def visit(browser, server):
    """Opens an address as a new visitor. Each test also checks that the console stays clean,
    that no request leaves the app's origin, and that the server raises nothing."""
    contexts, faults = [], []
    logged = len(server.log.read_text())

    def open_page(address="/", at=server, **options):
        context = browser.new_context(**{**LAPTOP, **options})
        contexts.append(context)
        page = context.new_page()
        origin = "/".join(at.url.split("/")[:3])
        own = (origin, f"blob:{origin}", "data:")

        def heard(message):
            # On a deep link Streamlit first looks for its own endpoints under the page's path.
            probing = "/_stcore/" in message.location.get("url", "") and "404" in message.text
            if message.type == "error" and not probing:
                faults.append(message.text)

        page.on("console", heard)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda r: r.url.startswith(own) or faults.append(f"left: {r.url}"))
        page.goto(at.url + address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
    assert "Traceback" not in server.log.read_text()[logged:]
