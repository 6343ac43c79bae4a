import pytest
from django.core.cache import cache

pytest_plugins = ["tests.harness.database", "tests.harness.stacks", "tests.fixtures"]


@pytest.fixture(autouse=True)
def empty_cache():
    cache.clear()
