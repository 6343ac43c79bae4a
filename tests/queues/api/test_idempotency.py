from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.http import HttpResponse
from django.test import RequestFactory
from django.test.client import encode_multipart
from django.utils import timezone

from batches.models import Batch
from batches.upkeep.imports import import_files
from queues.access.actor import Actor
from queues.api import idempotency
from queues.engine import groups
from queues.errors import Duplicate
from queues.models import Attachment, BulkAction, Folder, Item
from queues.models.idempotency import IdempotentRequest
from queues.upkeep.expiry import forget_idempotency_keys
from tests.driver import add
from tests.fixtures import Api

KEY = {"headers": {"Idempotency-Key": "one"}}


@contextmanager
def dying_before_the_reply_is_stored(monkeypatch):
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(idempotency, "_remembering", lambda record, answer: exit(answer().status_code))
        yield


def test_a_repeat_gets_the_first_reply_and_another_body_is_refused(api_as, queue):
    api, path = api_as("operator"), f"/queues/{queue.code}/items"
    first, repeat = (api.post(path, {"content": {"name": "private"}}, **KEY) for _ in range(2))
    assert (first.status_code, repeat.status_code, repeat.content) == (201, 201, first.content)
    assert api.post(path, {"content": {}}, **KEY).json()["code"] == "duplicate"
    assert Item.objects.count() == 1
    assert b"private" not in bytes(IdempotentRequest.objects.get().stored_reply)
    assert api_as("operator").post(path, {"content": {}}, **KEY).status_code == 201


@pytest.mark.parametrize(
    ("path", "bad", "good"), [("/tokens", {"x": 1}, {}), ("/folders", {}, {"path": "A"})]
)
def test_a_refusal_is_not_remembered(api_as, path, bad, good):
    api = api_as("admin")
    assert [api.post(path, body, **KEY).status_code for body in (bad, good)] == [422, 201]


def test_an_item_is_not_kept_when_its_key_cannot_be(api_as, queue, monkeypatch):
    with dying_before_the_reply_is_stored(monkeypatch):
        api_as("operator").post(f"/queues/{queue.code}/items", {"content": {}}, **KEY)
    assert not Item.objects.exists()
    assert not IdempotentRequest.objects.exists()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("path", "body"), [("/queues/invoices/items", {"content": {}}), ("/folders", {"path": "A"})]
)
def test_concurrent_repeats_make_one_object(member, queue, path, body):
    user = member("admin")

    def send(api):
        try:
            return api.post(path, body, **KEY)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(send, [Api(user) for _ in range(6)]))
    assert {(reply.status_code, reply.content) for reply in replies} == {(201, replies[0].content)}
    assert Item.objects.count() + Folder.objects.filter(path="A").count() == 1


def upload(user, boundary, content):
    body = encode_multipart(boundary, {"name": "rows", "file": SimpleUploadedFile("a.csv", content)})
    request = RequestFactory().generic(
        "POST", "/api/up", body, f"multipart/form-data; boundary={boundary}", **KEY
    )
    request.actor = Actor.of(user)
    return idempotency.once(request, lambda: HttpResponse(boundary.encode() + request.FILES["file"].read()))


def test_an_upload_is_known_by_its_content_and_not_its_boundary(member):
    user = member("operator")
    assert upload(user, "first", b"a,b").content == upload(user, "second", b"a,b").content == b"firsta,b"
    with pytest.raises(Duplicate):
        upload(user, "first", b"a,c")


@pytest.mark.parametrize("model", [Batch, BulkAction, Attachment])
def test_a_repeat_after_a_crash_gets_what_the_first_request_made(api_as, queue, monkeypatch, model):
    api, item = api_as("operator"), add(queue)

    def send():
        if model is Batch:
            return api.post("/queues/invoices/batches", {"csvData": "A\n1\n"}, **KEY)
        if model is BulkAction:
            return api.post("/bulk-actions", {"kind": "delete", "keys": [item.key], "confirmed": True}, **KEY)
        return api.client.post(
            f"/api/items/{item.key}/attachments", {"file": SimpleUploadedFile("a.log", b"a")}, **KEY
        )

    with dying_before_the_reply_is_stored(monkeypatch):
        send()
    made = model.objects.get()
    monkeypatch.setattr(idempotency, "PATIENCE", timedelta())
    repeat, replay = send(), send()
    assert (repeat.status_code, repeat.json()["id"], model.objects.get()) == (201, str(made.uuid), made)
    assert (replay.content, replay["Idempotent-Replayed"]) == (repeat.content, "true")


def test_a_batch_whose_request_died_while_reading_is_made_by_a_repeat(api_as, queue, advance, monkeypatch):
    send = partial(api_as("operator").post, "/queues/invoices/batches", {"csvData": "A\n1\n"}, **KEY)
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(groups, "accept", lambda *_: exit())
        send()
    monkeypatch.setattr(idempotency, "PATIENCE", timedelta())
    assert send().json()["code"] == "wrong_state"

    advance(seconds=21)
    import_files()
    assert (send().status_code, send().status_code) == (201, 201)
    assert (Batch.objects.count(), Item.objects.count()) == (1, 1)


def test_a_key_is_free_again_after_a_day(api_as, queue):
    api = api_as("operator")
    for age, batches in ((23, 1), (25, 1), (0, 2)):
        assert api.post("/queues/invoices/batches", {"csvData": "A\n1\n"}, **KEY).status_code == 201
        assert Batch.objects.count() == batches
        IdempotentRequest.objects.update(created_at=timezone.now() - timedelta(hours=age))
        forget_idempotency_keys()
