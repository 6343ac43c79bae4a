"""Idempotency-Key: a repeated POST gets the first reply. A refusal is not remembered."""

import hashlib
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from uuid import uuid5

from django.db import DatabaseError, transaction
from django.http import HttpResponse, HttpResponseBase
from django.utils.crypto import salted_hmac

from queues import codec
from queues.access.requests import ApiRequest
from queues.api import bodies
from queues.errors import Duplicate, Invalid, WrongState
from queues.models.idempotency import KEY_CHARS, IdempotentRequest

HEADER = "Idempotency-Key"
# These commit together with their key. Other routes read files, call out or work in steps, and must not
# hold the database meanwhile.
SHORT_ROUTES = ("/queues", "/items", "/items/bulk", "/claim", "/comments", "/tokens", "/invitations")
WAIT_SECONDS = 20.0
POLL_SECONDS = 0.05


def once(request: ApiRequest, answer: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    key = request.headers.get(HEADER, "")
    request.creation_id = None
    if request.method != "POST" or not key:
        return answer()
    if len(key) > KEY_CHARS or not key.isprintable():
        raise Invalid(f"An {HEADER} is printable text of at most {KEY_CHARS} characters.")
    fingerprint = _fingerprint(request)
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        with transaction.atomic() if request.path.endswith(SHORT_ROUTES) else nullcontext():
            first, is_new = IdempotentRequest.objects.get_or_create(
                user=request.actor.user, key=key, defaults={"fingerprint": fingerprint}
            )
            request.creation_id = uuid5(first.user_id, f"{first.created_at.timestamp()} {key}")
            if is_new:
                return _remembering(first, answer)
        if first.fingerprint != fingerprint:
            raise Duplicate(f"This {HEADER} was used for a different request. Give each request its own.")
        if first.status:
            body = codec.unseal(first.stored_reply or b"")
            return HttpResponse(
                body, "application/json", first.status, headers={"Idempotent-Replayed": "true"}
            )
        if time.monotonic() > deadline:
            raise WrongState(
                f"The first request with this {HEADER} is still running, or was cut off. Repeat it later. "
                "If this answer stays, check whether it took effect before you send it with a new key."
            )
        time.sleep(POLL_SECONDS)


def _remembering(record: IdempotentRequest, answer: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    try:
        codec.seal(b"", encrypted=True)  # A missing key must refuse before the work, not after it.
        reply = answer()
    except Exception:
        with suppress(DatabaseError):  # A broken transaction forgets the key by rolling back.
            record.delete()
        raise
    if isinstance(reply, HttpResponse) and reply.status_code < 300:
        record.status, record.stored_reply = reply.status_code, codec.seal(reply.content, encrypted=True)
        record.save()
    else:
        record.delete()
    return reply


def _fingerprint(request: ApiRequest) -> str:
    """Keyed, so that it gives away nothing of encrypted content."""
    if bodies.is_multipart(request):
        # The boundary differs from one sending to the next.
        parts: list[object] = [*sorted(request.POST.lists())]
        for name, files in sorted(request.FILES.lists()):
            for file in files:
                digest = hashlib.file_digest(file.file, "sha256")  # type: ignore[call-overload]
                parts.append((name, file.name, digest.hexdigest()))
                file.seek(0)
    else:
        parts = [hashlib.sha256(request.body).hexdigest()]
    return salted_hmac(HEADER, ascii([request.get_full_path(), parts]), algorithm="sha256").hexdigest()
