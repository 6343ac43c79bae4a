from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.http import HttpResponse
from django.test import RequestFactory
from django.test.client import encode_multipart
from django.utils import timezone

from queues.access.actor import Actor
from queues.api import idempotency
from queues.errors import Duplicate, WrongState
from queues.models import Folder, Item
from queues.models.idempotency import IdempotentRequest
from queues.upkeep.expiry import forget_idempotency_keys
from tests.fixtures import Api

KEY = {"headers": {"Idempotency-Key": "one"}}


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
    save = IdempotentRequest.save
    monkeypatch.setattr(
        IdempotentRequest, "save", lambda row, **how: 1 / 0 if row.status else save(row, **how)
    )
    with pytest.raises(ZeroDivisionError):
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


def test_a_request_that_was_cut_off_is_not_run_again_until_its_key_expires(member, monkeypatch):
    user = member("operator")
    upload(user, "first", b"a")
    IdempotentRequest.objects.update(status=None)
    monkeypatch.setattr(idempotency, "WAIT_SECONDS", 0)
    forget_idempotency_keys()
    with pytest.raises(WrongState, match="cut off"):
        upload(user, "second", b"a")
    IdempotentRequest.objects.update(created_at=timezone.now() - timedelta(hours=25))
    forget_idempotency_keys()
    assert upload(user, "third", b"a").content == b"thirda"
