from threading import Thread

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.core.servers.basehttp import ThreadedWSGIServer
from django.test.testcases import QuietWSGIRequestHandler

from tests.browser.shell.site import State


@pytest.fixture
def state():
    return State()


@pytest.fixture
def address(settings, state):
    settings.ROOT_URLCONF = "tests.browser.shell.site"
    settings.MIDDLEWARE = [
        "whitenoise.middleware.WhiteNoiseMiddleware",
        "csp.middleware.CSPMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
    ]
    handler = WSGIHandler()
    with ThreadedWSGIServer(("127.0.0.1", 0), QuietWSGIRequestHandler) as server:
        server.set_app(lambda environ, start: handler({**environ, "state": state}, start))
        Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        state.may_answer.set()
        server.shutdown()


@pytest.fixture
def page(address, open_page):
    page = open_page(address, viewport={"width": 1280, "height": 720})
    page.goto("/")
    yield page
    page.context.close()
