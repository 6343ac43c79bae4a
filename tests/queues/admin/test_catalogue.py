import pytest

from queues.models import JournalEntry, Queue, Trigger
from tests.driver import add, fresh
from tests.factories import FolderFactory, QueueFactory, TriggerFactory
from tests.forms import as_shown


@pytest.fixture
def submit(client_as):
    """Posts a page's form as it is shown, with some changes."""
    client = client_as("admin")

    def submit(path, **changes):
        page = client.get(f"/admin/queues/{path}/")
        form = page.context["adminform"].form if "adminform" in page.context else []
        return client.post(f"/admin/queues/{path}/", as_shown(form) | changes)

    return submit


def test_a_queue_is_created_through_the_operation(submit):
    assert submit("queue/add", name="Night work", folder=FolderFactory().pk).status_code == 302
    queue = Queue.objects.get()
    assert (queue.code, queue.webhook_secret[:6]) == ("night-work", "whsec_")
    assert "less than or equal to 50" in submit(f"queue/{queue.pk}/change", max_retries=51).text


def test_the_dlq_policies_the_default_and_sharing_are_edited_here(submit, queue):
    old, legal = QueueFactory(is_default=True), FolderFactory(path="Legal")
    changes = {"dlq_auto_retry": "on", "dlq_max_entries": 5, "is_default": "on", "shared_with": [legal.pk]}

    assert submit(f"queue/{queue.pk}/change", **changes).status_code == 302
    assert (fresh(queue).dlq_auto_retry, fresh(queue).dlq_max_entries) == (True, 5)
    assert (list(queue.shared_with.all()), fresh(old).is_default) == ([legal], False)
    assert JournalEntry.objects.filter(queue=queue, action="queue.updated").exists()
    assert "since you read it" in submit(f"queue/{queue.pk}/change", priority=1, seen_version=1).text


def test_queues_are_paused_and_resumed_here(client_as, queue):
    client = client_as("admin")
    for action, holds in (("pause", ["manual"]), ("resume", [])):
        client.post("/admin/queues/queue/", {"action": action, "_selected_action": [queue.pk]})
        assert fresh(queue).holds == holds


def test_only_an_empty_queue_is_deleted_here(submit, queue):
    empty = QueueFactory()
    add(queue)
    for each in (queue, empty):
        submit(f"queue/{each.pk}/delete", post="yes")
    assert list(Queue.objects.filter(deleted_at=None)) == [queue]


def test_a_trigger_keeps_its_hidden_headers_through_an_edit(submit):
    values = {"name": "a", "url": "http://127.0.0.1:9/", "headers": "X-Key: s3cret", "method": "PUT"}
    assert submit("trigger/add", folder=FolderFactory().pk, **values).status_code == 302
    path = f"trigger/{Trigger.objects.get().pk}/change"

    assert "s3cret" not in submit(path, name="").text
    assert submit(path, name="b").status_code == 302
    assert (Trigger.objects.get(name="b").headers, Trigger.objects.get().version) == ({"X-Key": "s3cret"}, 2)


def test_a_declared_trigger_moves_to_another_folder(submit):
    trigger, legal = TriggerFactory(kind="python", url=""), FolderFactory(path="Legal")
    submit(f"trigger/{trigger.pk}/change", folder=legal.pk)
    assert fresh(trigger).folder == legal
