import pytest
from hypothesis import settings

from ui.texts import language, notation

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def usual_words():
    """Opening a link sets the language and the names, and the next test must not inherit them."""
    yield
    language.set("en")
    notation.current.set(notation.USUAL)
