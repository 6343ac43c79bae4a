import os
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from queues import limits, stored_files
from queues.engine import edits, locked
from queues.models.discussion import Attachment, Comment
from queues.upkeep.attachments import remove_stray_files
from tests.driver import add
from tests.factories import QueueFactory

# Each piece starts with the byte that marks sealed data.
VIDEO = b"\x01" + b"".join(number.to_bytes(4, "little")[1:] + b"\x01" for number in range(150_000))


@pytest.fixture(autouse=True)
def storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


def attach(api, path, name="run.log", data=b"Started", **options):
    return api.client.post(f"/api{path}/attachments", {"file": SimpleUploadedFile(name, data)}, **options)


@pytest.mark.parametrize("encrypted", [False, True])
def test_any_range_of_a_file_is_served(api_as, encrypted):
    item, api = add(QueueFactory(encrypted=encrypted)), api_as("reviewer")
    path = f"/items/{item.key}/attachments/{attach(api, f'/items/{item.key}', 'run.mp4', VIDEO).json()['id']}"
    stored = Attachment.objects.get()
    assert (VIDEO[:64] in Path(default_storage.path(stored.path)).read_bytes()) != encrypted
    assert (b"run.mp4" in bytes(stored.stored_name)) != encrypted
    assert api.get(path).getvalue() == VIDEO
    ranges = {
        "0-0": VIDEO[:1],
        "262140-524290": VIDEO[262140:524291],
        "590000-": VIDEO[590000:],
        "-5": VIDEO[-5:],
    }
    for wanted, expected in ranges.items():
        reply = api.get(path, headers={"Range": f"bytes={wanted}"})
        assert (reply.status_code, int(reply["Content-Length"]), reply.getvalue()) == (
            206,
            len(expected),
            expected,
        )
    assert api.get(path, headers={"Range": f"bytes={len(VIDEO)}-"}).status_code == 416
    stored.reseal()
    assert VIDEO[:64] not in Path(default_storage.path(stored.path)).read_bytes()
    assert api.get(path).getvalue() == VIDEO
    default_storage.delete(stored.path)
    assert "missing" in api.get(path).json()["message"]


@pytest.mark.parametrize(
    ("name", "media_type", "disposition"),
    [
        ("page.html", "application/octet-stream", "attachment"),
        ("drawing.svg", "application/octet-stream", "attachment"),
        ("été.PNG", "image/png", "inline"),
        ("run.log", "text/plain; charset=utf-8", "inline"),
    ],
)
def test_a_file_is_never_active_content(queue, api_as, client_as, name, media_type, disposition):
    item = add(queue)
    file = attach(api_as("reviewer"), f"/items/{item.key}", name, b"<script>1</script>").json()
    path = f"/items/{item.key}/attachments/{file['id']}"
    reply = client_as("viewer").get(path)
    assert (reply["Content-Type"], reply["X-Content-Type-Options"]) == (media_type, "nosniff")
    assert reply["Content-Disposition"].startswith(disposition)
    assert "sandbox" in reply["Content-Security-Policy"]
    assert client_as("manager", "Other").get(path).status_code == 404
    assert api_as("manager", "Other").get(path).status_code == 404


def test_a_performer_attaches_to_its_own_attempts_only(api_as):
    item, performer = add(QueueFactory(code="robots", trigger=None)), api_as("performer")
    attempt = f"/attempts/{item.unique_key}"
    performer.post("/queues/robots/claim", {})
    assert attach(api_as("performer"), attempt).status_code == 403
    assert attach(performer, f"/items/{item.key}").status_code == 403
    performer.post(f"{attempt}/fail", {"kind": "business", "message": "No"})
    assert attach(performer, attempt).status_code == 201
    [listed] = api_as("viewer").get(f"/items/{item.key}/attachments").json()["items"]
    assert (listed["name"], listed["size"], listed["attempt"]) == ("run.log", 7, 1)


def test_a_file_over_the_limit_is_refused_and_not_stored(queue, api_as, monkeypatch):
    path, api = f"/items/{add(queue).key}", api_as("reviewer")
    refused = attach(api, path, CONTENT_LENGTH=str(limits.ATTACHMENT_BYTES * 2))
    assert (refused.status_code, "200 MB" in refused.json()["message"]) == (413, True)
    monkeypatch.setattr(limits, "ATTACHMENT_BYTES", 6)
    assert attach(api, path).status_code == 413
    assert api.post(f"{path}/attachments", {}).status_code == 422
    assert list(stored_files.names()) == []


def test_files_go_with_their_rows(queue, driver, api_as, django_capture_on_commit_callbacks):
    item, api = add(queue), api_as("reviewer")
    driver.complete_all()
    path = f"/items/{item.key}"
    first, _ = attach(api, path).json(), attach(api, path)
    stray = stored_files.save("attachments/stray", [b"left by a crash"], sealed=False)
    for name in stored_files.names():
        os.utime(default_storage.path(name), (0, 0))
    young = stored_files.save("attachments/young", [b"its row is on the way"], sealed=False)
    remove_stray_files()
    assert set(stored_files.names()) == {young, *Attachment.objects.values_list("path", flat=True)} - {stray}
    assert api_as("reviewer").delete(f"{path}/attachments/{first['id']}").status_code == 403
    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete(f"{path}/attachments/{first['id']}").status_code == 204
        with locked(queue) as ledger:
            edits.remove(ledger, ledger.load(queue.items.all()))
    assert list(stored_files.names()) == [young]


def test_comments_are_sealed_in_an_encrypted_queue_and_need_a_reviewer(api_as):
    path, api = f"/items/{add(QueueFactory(encrypted=True)).key}/comments", api_as("reviewer")
    assert api.post(path, {"text": "Asked the vendor"}).status_code == 201
    assert [api.post(path, {"text": text}).status_code for text in (" ", "a\0", "\ud800")] == [422] * 3
    assert api_as("viewer").post(path, {"text": "Hello"}).status_code == 403
    assert api_as("manager", "Other").get(path).status_code == 404
    assert [one["text"] for one in api_as("viewer").get(path).json()["items"]] == ["Asked the vendor"]
    assert b"vendor" not in bytes(Comment.objects.get().stored_text)
