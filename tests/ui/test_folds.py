"""What is folded away is computed only when opened, so no other test of a page meets all of it."""

from pathlib import Path

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from ui import texts
from ui.shell import notes, page

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("code", texts.LANGUAGES)
@pytest.mark.parametrize("script", page.PAGES.values())
def test_every_fold_of_a_page_opens(script, code, monkeypatch):
    monkeypatch.setattr(notes, "opened", lambda _state, _name, title: st.expander(title))
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=180)
    app.switch_page(script).query_params["lang"] = code
    app.run()
    assert not [*app.exception, *app.error]
    assert app.expander
    assert all(fold.children for fold in app.expander)
