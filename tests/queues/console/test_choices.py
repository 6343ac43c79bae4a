import pytest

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
