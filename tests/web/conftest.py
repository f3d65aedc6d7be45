"""One browser and one `chat` server for all tests of the page."""

from contextlib import ExitStack
from functools import cache

import pytest

from support.consults import by_agent, dosage
from support.model_server import answer
from support.page import chromium, tab
from support.server import serving_model

_shared = ExitStack()


@cache
def _started(opener, *arguments, **settings):
    return _shared.enter_context(opener(*arguments, **settings))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    """A session's fixture would not do: while Playwright is open, `asyncio.run` fails."""
    try:
        return (yield)
    finally:
        if "browser" not in getattr(nextitem, "fixturenames", ()):
            _started.cache_clear()
            _shared.close()


@pytest.fixture
def browser():
    return _started(chromium)


@pytest.fixture
def server(browser):
    return _started(serving_model, ())[0]


@pytest.fixture
def model(browser):
    model = _started(serving_model, ())[1]
    model.script = by_agent([dosage(), answer("Metformin is contraindicated below an eGFR of 30.")])
    model.requests.clear()
    return model


@pytest.fixture
def page(browser, server, model):
    with tab(browser, server.url) as page:
        yield page
