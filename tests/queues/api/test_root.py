import errno
import sqlite3
from contextlib import closing
from io import BytesIO

import pytest
from django.db import OperationalError
from django.test import Client

from queues.reports import people


def code_of(reply):
    assert set(reply.json()) == {"code", "message", "details"}
    return reply.status_code, reply.json()["code"]


def test_every_refusal_is_json(api_as, client):
    api = api_as("admin")
    assert code_of(client.get("/api/me")) == (401, "unauthorized")
    for path in ("", "/", "/nothing", "/me/", "/users/a%00b/password-link"):
        assert code_of(api.get(path)) == (404, "not_found")
    assert code_of(api.get("/journal?actor=%00")) == (422, "invalid")
    assert code_of(api.put("/me")) == (405, "method_not_allowed")
    assert api.put("/me")["Allow"] == "GET, PATCH"
    assert code_of(api.client.post("/api/folders", "{", "application/json")) == (422, "invalid")
    assert code_of(api.client.post("/api/folders", "[" * 100_000, "application/json")) == (422, "invalid")


@pytest.mark.parametrize("path", ["/items/%00", "/journal?search=%00", "/admin/queues/user/?q=%00"])
def test_a_nul_in_a_pages_address_is_refused(client_as, path):
    reply = client_as("admin").get(path)
    assert reply.status_code in (404, 422)
    assert "NUL" in reply.text


def test_an_empty_body_is_an_empty_object(api_as):
    api = api_as("admin")
    assert api.post("/tokens").status_code == 201
    assert api.post("/folders").json()["details"] == {"fields": {"path": "Field required."}}


def test_a_chunked_body_is_read(api_as):
    chunked = {"wsgi.input": BytesIO(b'{"name": "chunked"}'), "HTTP_TRANSFER_ENCODING": "chunked"}
    assert api_as("viewer").post("/tokens", **chunked).json()["name"] == "chunked"


@pytest.mark.parametrize("start", ["", "csvData"])
@pytest.mark.parametrize("size", [10_000_000, 25_000_000])
def test_a_body_past_the_limit_is_refused(api_as, start, size):
    reply = api_as("admin").post("/folders", {"path": start + "x" * size})
    assert code_of(reply) == (413, "too_large")
    assert "10 MB" in reply.json()["message"]


def full_database():
    with closing(sqlite3.connect(":memory:")) as small:
        small.executescript("PRAGMA max_page_count=2; CREATE TABLE t(x)")
        with pytest.raises(sqlite3.OperationalError) as full:
            small.execute("INSERT INTO t VALUES (zeroblob(100000))")
    wrapped = OperationalError("hidden")
    wrapped.__cause__ = full.value
    return wrapped


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (OperationalError("hidden"), (503, "unavailable")),
        (full_database(), (503, "disk_full")),
        (OSError(errno.ENOSPC, "hidden"), (503, "disk_full")),
        (ValueError("hidden"), (500, "error")),
    ],
)
def test_a_failure_is_named_and_shows_nothing_of_the_server(api_as, client_as, monkeypatch, error, expected):
    def fail(actor):
        raise error

    monkeypatch.setattr(people, "tokens", fail)
    api, browser = api_as("viewer"), client_as("viewer")
    api.client.raise_request_exception = browser.raise_request_exception = False
    reply, page = api.get("/tokens"), browser.get("/settings/tokens")
    assert code_of(reply) == expected
    assert page.status_code == expected[0]
    assert "hidden" not in reply.text
    assert "hidden" not in page.text.partition("<main")[2].partition("</main")[0].replace("aria-hidden", "")


def test_the_reference_needs_a_sign_in_or_a_token(api_as, client_as):
    assert code_of(Client().get("/api/openapi.json")) == (401, "unauthorized")
    assert Client().get("/api/docs", headers={"Accept": "text/html"}).url == "/login?next=/api/docs"
    document = api_as("viewer").get("/openapi.json").json()
    create = document["paths"]["/api/tokens"]["post"]
    assert {"201", "401", "422"} <= set(create["responses"])
    assert create["requestBody"]["required"] is False
    page = client_as("viewer").get("/api/docs").text
    assert all(path in page for path in document["paths"])
