from ipaddress import ip_network

import pytest

from queues import codec
from queues.models import JournalEntry
from queues.models.alert import AlertRule
from queues.upkeep.alerts import check_alerts
from tests.driver import add
from tests.factories import FolderFactory, TriggerFactory

RULES = "/queues/invoices/alert-rules"
FORM = {"version": 1, "enabled": "on", "threshold": "90.5", "seconds": 0, "webhook_format": "plain"}


def test_a_queue_starts_with_no_worker_and_breaker_on(queue, api_as):
    rules = api_as("manager").get(RULES).json()["items"]
    assert len(rules) == 6
    assert [rule["kind"] for rule in rules if rule["enabled"]] == ["no-worker", "breaker"]


def test_what_is_left_out_keeps_its_value_and_a_stale_version_is_refused(queue, api_as):
    api = api_as("manager")
    api.put(f"{RULES}/ready", {"threshold": 7, "triggerId": queue.trigger.name})
    rule = api.put(f"{RULES}/ready", {"forMs": 100}).json()
    assert (rule["threshold"], rule["forMs"], rule["triggerId"]) == (7, 100, queue.trigger.public_id)
    assert api.put(f"{RULES}/ready", {"version": 1}).json()["code"] == "stale_version"
    assert api.put(f"{RULES}/ready", {"triggerId": None}).json()["triggerId"] is None
    assert api.put(f"{RULES}/weather", {}).status_code == 404


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        ("ready", {"threshold": None}, "needs a threshold"),
        ("ready", {"threshold": -1}, "threshold"),
        ("breaker", {"threshold": 1}, "no threshold"),
        ("failure-rate", {"threshold": 100}, "0 to 99"),
        ("ready", {"emails": ["a@example.com\nBcc: b@example.com"]}, "not an email address"),
        ("ready", {"emails": ["a@example.com"]}, "QC_EMAIL_URL"),
        ("ready", {"webhookUrl": "http://127.0.0.1:9/"}, "QC_ALLOWED_NETWORKS"),
        ("ready", {"triggerId": "theirs"}, "no trigger"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(queue, api_as, kind, body, cause):
    TriggerFactory(name="theirs", folder=FolderFactory(path="Other"))
    reply = api_as("manager").put(f"{RULES}/{kind}", body)
    assert reply.status_code == 422
    assert cause in reply.json()["message"]
    assert not AlertRule.objects.exists()


@pytest.mark.parametrize(
    ("role", "folder", "status"), [("operator", "Shared", 403), ("manager", "Other", 404)]
)
def test_only_the_queues_managers_read_and_set_rules(queue, api_as, client_as, role, folder, status):
    api, client = api_as(role, folder), client_as(role, folder)
    assert api.get(RULES).status_code == api.put(f"{RULES}/ready", {}).status_code == status
    assert client.post("/alerts/ready?queue=invoices", FORM).status_code == status


def test_viewers_see_alerts_but_never_the_webhooks_path(queue, driver, api_as, client_as, settings):
    settings.QC_ALLOWED_NETWORKS = [ip_network("127.0.0.0/8")]
    api_as("manager").put(f"{RULES}/ready", {"threshold": 0, "webhookUrl": "http://127.0.0.1:9/hush"})
    add(queue)
    check_alerts()

    page = client_as("viewer").get("/alerts?queue=invoices").text
    assert "Firing" in page
    assert "hush" not in page + str(codec.decode(JournalEntry.objects.get().stored_details))
    assert b"hush" not in bytes(AlertRule.objects.get().stored_webhook_url)
    assert [alert["kind"] for alert in api_as("viewer").get("/alerts?firing=true").json()["items"]] == [
        "ready"
    ]
    assert api_as("manager", "Other").get("/alerts").json()["items"] == []
    assert "Invoices" not in client_as("manager", "Other").get("/alerts").text


def test_the_form_takes_seconds_and_shows_a_newer_value(queue, client_as):
    client, path = client_as("manager"), "/alerts/oldest-wait?queue=invoices"
    assert client.post(path, FORM).status_code == 302
    assert AlertRule.objects.get().threshold == 90_500

    stale = client.post(path, FORM | {"threshold": 5})
    assert stale.status_code == 409
    assert "The saved value is now “90.5”" in stale.text
