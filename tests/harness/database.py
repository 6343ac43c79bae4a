"""The database of in-process tests."""

import pytest
from django.db import connection

from tests.harness.servers import Postgres

DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    if connection.vendor != "postgresql":
        yield
        return
    with Postgres() as server:
        connection.settings_dict["PORT"] = server.port
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or DATABASE_FIXTURES.intersection(item.fixturenames):
            item.add_marker("database")
