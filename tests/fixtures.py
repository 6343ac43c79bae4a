"""Fixtures for tests that use the database in this process."""

import json
from datetime import timedelta

import pytest
from django.test import Client


@pytest.fixture
def queue(db):
    from tests.factories import QueueFactory

    return QueueFactory(name="Invoices")


@pytest.fixture
def driver(db):
    """A worker to drive by hand. When the test ends, every count must equal a recount."""
    from queues.engine import verify
    from tests.driver import Driver

    yield Driver()
    assert verify.problems() == []


@pytest.fixture
def advance(db, monkeypatch):
    """Moves the database's clock forward: advance(seconds=31)."""
    from queues.engine import sql

    real, ahead = sql.clock, [timedelta()]
    monkeypatch.setattr(
        sql, "clock", lambda **how: f"({real(**how)} + {ahead[0] // timedelta(microseconds=1)})"
    )

    def forward(**duration):
        ahead[0] += timedelta(**duration)

    return forward


@pytest.fixture
def member(db):
    """member("reviewer", "Finance") is a new user with that role there; member("admin") is a superuser."""
    from tests.factories import FolderFactory, MembershipFactory, UserFactory

    def create(role, folder="Shared", **fields):
        if role == "admin":
            return UserFactory(is_superuser=True, is_staff=True, **fields)
        return MembershipFactory(
            user=UserFactory(**fields), role=role, folder=FolderFactory(path=folder)
        ).user

    return create


@pytest.fixture
def actor_as(member):
    from queues.access.actor import Actor

    return lambda *args, **fields: Actor.of(member(*args, **fields))


@pytest.fixture
def client_as(member):
    """A signed-in client, for a role as in `member`, or for a user."""

    def sign_in(who, *args):
        client = Client()
        client.user = member(who, *args) if isinstance(who, str) else who
        client.force_login(client.user)
        return client

    return sign_in


class Api:
    """REST with a token: api.post("/queues", {"name": "A"})."""

    def __init__(self, user):
        from queues.access import tokens

        self.user = user
        self.client = Client(headers={"Authorization": f"Bearer {tokens.issue(user)[1]}"})

    def __getattr__(self, method):
        def send(path, body=None, **options):
            data = "" if body is None else json.dumps(body)
            return self.client.generic(method.upper(), f"/api{path}", data, "application/json", **options)

        return send


@pytest.fixture
def api_as(member):
    return lambda who, *args: Api(member(who, *args) if isinstance(who, str) else who)
