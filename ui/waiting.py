"""What the visitor sees while the server works."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from .texts import t

_PATIENCE = 1.0  # seconds before a progress bar appears
_has_run: set[str] = set()


@contextmanager
def first_run(part: str) -> Iterator[None]:
    """Say so while a part runs for the first time: its kernels may have to compile."""
    place = st.empty()
    if part not in _has_run:
        place.html(f'<p class="dl-preparing" role="status">{t("app.preparing")}</p>')
    try:
        yield
    finally:
        _has_run.add(part)
    place.empty()


@contextmanager
def progress(text: str) -> Iterator[Callable[[float], None]]:
    """A `progress` argument for `core`. Its bar appears only once the work has taken a second."""
    place, due = st.empty(), time.monotonic() + _PATIENCE
    shown = False

    def report(share: float) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + 0.1, True
            place.progress(min(1.0, max(0.0, share)), text)

    yield report
    if shown:
        place.empty()
