import pytest

from queues.models import AlertRule
from tests.factories import QueueFactory, TriggerFactory


@pytest.mark.parametrize("path", ["/items", "/items/new", "/batches", "/batches/new", "/journal", "/alerts"])
def test_queues_of_one_name_are_told_apart(client_as, queue, path):
    queues = [QueueFactory(name="Orders", folder__path=team, code=team) for team in ("north", "south")]
    page = client_as("admin").get(path).text
    assert all(f">Orders ({queue.code})<" in page for queue in queues)


@pytest.mark.parametrize("path", ["/items/new", "/queues/new", "/alerts/ready?queue=invoices"])
def test_triggers_of_one_name_are_told_apart(client_as, queue, path):
    for team in ("North", "South"):
        TriggerFactory(name="Post", folder__path=team)
    page = client_as("admin").get(path).text
    assert (">Post (North)<" in page, ">Post (South)<" in page) == (True, True)


def test_an_alert_keeps_a_trigger_of_another_folder_without_naming_it(client_as, queue):
    trigger = TriggerFactory(name="Page the payroll team", folder__path="Payroll")
    AlertRule.objects.create(queue=queue, kind="ready", enabled=True, threshold=1, trigger=trigger)
    page = client_as("manager").get("/alerts/ready?queue=invoices").text
    assert f'value="{trigger.public_id}" selected>A trigger in another folder<' in page
    assert trigger.name not in page
