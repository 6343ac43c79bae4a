"""Loaded with `-p`, because the database must be chosen before pytest-django reads the settings."""

import os

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        choices=["sqlite", "postgres"],
        default="sqlite",
        help="The database of in-process tests.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    os.environ["TEST_DATABASE"] = early_config.known_args_namespace.database
