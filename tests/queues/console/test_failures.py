import pytest
from django.db import OperationalError
from django.test import Client

from queues.access import tokens


@pytest.mark.parametrize("path", ["/mcp", "/acme/main/orchestrator_/odata/QueueItems"])
@pytest.mark.parametrize(("error", "status"), [(OperationalError(), 503), (ValueError(), 500)])
def test_a_program_outside_the_rest_api_gets_a_failure_as_json(db, monkeypatch, path, error, status):
    def fail(header):
        raise error

    monkeypatch.setattr(tokens, "authenticate", fail)
    reply = Client(raise_request_exception=False).post(path, headers={"Authorization": "Bearer any"})
    assert (reply.status_code, reply["Content-Type"]) == (status, "application/json")


def test_a_refusal_keeps_the_sidebar_for_someone_who_is_signed_in(client_as):
    refused = client_as("viewer").get("/queues/missing")
    assert (refused.status_code, 'class="sidebar"' in refused.text) == (404, True)
    assert 'class="sidebar"' not in Client().get("/missing").text
