import gzip
import json

import pytest
from django.core.files.storage import default_storage

from queues.models.archive import Archive
from queues.upkeep import sweeps
from queues.upkeep.retention import apply_retention
from tests.driver import add_many
from tests.factories import QueueFactory
from tests.queues.upkeep.keeping import run


@pytest.fixture
def queue(driver, advance, monkeypatch):
    """Encrypted, with archives of two items and of one."""
    monkeypatch.setattr(sweeps, "WINDOW", 2)
    queue = QueueFactory(encrypted=True)
    add_many(queue, 3)
    driver.complete_all()
    advance(days=31)
    run(apply_retention)
    return queue


def numbers(reply):
    return [json.loads(line)["content"]["number"] for line in gzip.decompress(reply.getvalue()).splitlines()]


def test_a_viewer_lists_and_downloads_archives(queue, api_as):
    api = api_as("viewer")
    newer, older = api.get(f"/queues/{queue.code}/archives").json()["items"]
    assert (older["count"], older["rule"], older["encrypted"]) == (2, "finished", True)
    assert (
        api.get("/archives?limit=1").json()["items"]
        == [newer]
        == [api.get(f"/archives/{newer['id']}").json()]
    )
    assert numbers(api.get(f"/archives/{older['id']}/items.jsonl.gz")) == [0, 1]
    assert len(api.get(f"/archives/{older['id']}/items.jsonl.gz").getvalue()) == older["size"]
    assert numbers(api.get(f"/queues/{queue.code}/archives/items.jsonl.gz")) == [0, 1, 2]
    assert api.get(f"/queues/{queue.code}/retention-passes").json()["items"][0]["skipped"] == {}


def test_the_console_lists_and_downloads_them_too(queue, client_as):
    client, archive = client_as("viewer"), Archive.objects.earliest("id")
    page = client.get(f"/archives?queue={queue.code}").text
    assert str(archive) in page and "Archive after 30 days" in page and "Delete" not in page
    assert numbers(client.get(f"/archives/{archive.uuid}/items.jsonl.gz")) == [0, 1]
    assert client.post(f"/archives/{archive.uuid}/delete").status_code == 403


@pytest.mark.parametrize("who", [("manager", "Elsewhere"), ("performer",)])
def test_others_see_nothing(queue, api_as, client_as, who):
    api, archive = api_as(*who), Archive.objects.earliest("id")
    assert api.get("/archives").json()["items"] == []
    assert api.get(f"/archives/{archive.uuid}/items.jsonl.gz").status_code == 404
    assert api.get(f"/queues/{queue.code}/archives/items.jsonl.gz").status_code in (403, 404)
    assert client_as(*who).get(f"/archives/{archive.uuid}/items.jsonl.gz").status_code == 404


def test_a_manager_deletes_an_archive(queue, api_as, django_capture_on_commit_callbacks):
    archive = Archive.objects.earliest("id")
    assert api_as("operator").delete(f"/archives/{archive.uuid}").status_code == 403
    with django_capture_on_commit_callbacks(execute=True):
        assert api_as("manager").delete(f"/archives/{archive.uuid}").status_code == 204
    assert (Archive.objects.count(), default_storage.exists(archive.path)) == (1, False)


def test_a_missing_key_or_file_is_a_clear_error(queue, api_as, settings):
    api, archive = api_as("viewer"), Archive.objects.earliest("id")
    settings.QC_ENCRYPTION_KEYS = ["another key"]
    assert api.get(f"/archives/{archive.uuid}/items.jsonl.gz").json()["code"] == "key_missing"
    default_storage.delete(archive.path)
    assert "missing from the server's storage" in api.get(f"/archives/{archive.uuid}/items.jsonl.gz").text
