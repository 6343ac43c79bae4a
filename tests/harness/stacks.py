"""Fixtures that run the product."""

from contextlib import ExitStack
from functools import cache

import pytest

from tests.harness.servers import Postgres, Redis
from tests.harness.stack import Stack

SETUPS = ["embedded", "services"]
LIVE_STACKS = []


@pytest.fixture(scope="session")
def set_up_once(tmp_path_factory):
    """Gives a stack to copy, for each PostgreSQL server and for none."""

    @cache
    def original(postgres):
        stack = Stack(tmp_path_factory.mktemp("original"), postgres=postgres)
        stack.run("setup")
        assert stack.token
        return stack

    return original


@pytest.fixture(scope="session")
def stack(tmp_path_factory, set_up_once):
    """An embedded `serve` that all tests share. Make your own queues on it, and kill nothing."""
    with ExitStack() as cleanup:
        shared = _open(cleanup, Stack(tmp_path_factory.mktemp("stack"), like=set_up_once(None)))
        shared.serve()
        yield shared


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=SETUPS)
def setup(request):
    """Runs a test on both set-ups, when it passes this to `make_stack`."""
    return request.param


@pytest.fixture
def make_stack(request, tmp_path_factory, set_up_once):
    """Makes private stacks with nothing started. "services" is PostgreSQL and Redis."""
    with ExitStack() as cleanup:

        def make(setup="embedded", *, empty=False, **options):
            if setup == "services":
                options["postgres"] = request.getfixturevalue("postgres")
                options["redis"] = cleanup.enter_context(Redis())
                cleanup.callback(options["postgres"].ensure_running)
            like = None if empty else set_up_once(options.get("postgres"))
            return _open(cleanup, Stack(tmp_path_factory.mktemp("stack"), like=like, **options))

        yield make


def _open(cleanup, stack):
    LIVE_STACKS.append(stack)
    cleanup.callback(LIVE_STACKS.remove, stack)
    return cleanup.enter_context(stack)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and {"stack", "make_stack"}.intersection(getattr(item, "fixturenames", ())):
        for live in LIVE_STACKS:
            report.sections += [(str(process.log_file), process.log[-8000:]) for process in live.processes]
    return report
