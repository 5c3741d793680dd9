"""What a browser fetches for a first visit and a second, from the launcher and a bare server."""

import re

import pytest

from .harness import drawn, serve

FETCHED = """() => performance.getEntriesByType("resource")
    .filter(({ name }) => name.startsWith("http"))
    .map(({ name, transferSize }) => [name, transferSize])"""


def fetched(page):
    """The bytes that came over the network for each address."""
    drawn(page)
    page.evaluate("document.fonts.ready.then(() => {})")
    return dict(page.evaluate(FETCHED))


@pytest.mark.parametrize("address", ["/", "/race"])
def test_a_first_visit_gets_what_the_first_html_names_and_no_unused_font(visit, address):
    page = visit(address, reduced_motion="reduce")
    files = fetched(page)
    html = page.request.get(page.url).text()
    later = [name for name in files if name.rpartition("/")[2] not in html]
    for_equations = re.compile("katex|hastscript|web-namespaces", re.IGNORECASE)
    assert [
        name for name in later if "_stcore/" not in name and not for_equations.search(name)
    ] == []
    assert sum(files.values()) < 2_300_000


@pytest.fixture
def bare():
    with serve(base="class") as server:
        yield server


@pytest.mark.parametrize("kind", ["server", "bare"])
def test_a_second_visit_fetches_no_script_again(visit, request, kind):
    first = visit("/race", at=request.getfixturevalue(kind), reduced_motion="reduce")
    ours = [size for name, size in fetched(first).items() if re.search(r"/(player|plotly)\.", name)]
    assert len(ours) == 2
    assert 1_000_000 < sum(ours) < 1_600_000
    second = first.context.new_page()
    second.goto(first.url)
    assert sum(fetched(second).values()) < 10_000
