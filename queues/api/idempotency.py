"""Idempotency-Key: a repeated POST gets the first reply. A refusal is not remembered."""

import hashlib
import time
from collections.abc import Callable
from contextlib import nullcontext
from datetime import timedelta
from uuid import uuid5

from django.db import IntegrityError, transaction
from django.http import HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from queues import codec
from queues.access.requests import ApiRequest
from queues.api import bodies
from queues.errors import Duplicate, Invalid, WrongState
from queues.models.idempotency import KEY_CHARS, IdempotentRequest

HEADER = "Idempotency-Key"
# These commit together with their key. Other routes read files, call out or work in steps, and must not
# hold the database meanwhile. They are safe to run again: each sets a state, takes a unique name, or creates
# under the request's `creation_id`.
ATOMIC_ROUTES = (
    "/queues",
    "/items",
    "/items/bulk",
    "/claim",
    "/promote-jobs",
    "/comments",
    "/tokens",
    "/invitations",
)
# A first request that has no reply after this long may have died, so a repeat does the work itself.
PATIENCE = timedelta(seconds=20)
POLL_SECONDS = 0.05

Answer = Callable[[], HttpResponseBase]


def once(request: ApiRequest, answer: Answer) -> HttpResponseBase:
    key = request.headers.get(HEADER, "")
    request.creation_id = None
    if request.method != "POST" or not key:
        return answer()
    if len(key) > KEY_CHARS or not key.isprintable():
        raise Invalid(f"An {HEADER} is printable text of at most {KEY_CHARS} characters.")
    codec.headers()  # A missing encryption key must refuse before the work, not after it.
    fingerprint, arrived = _fingerprint(request), timezone.now()
    while True:
        with transaction.atomic() if request.path.endswith(ATOMIC_ROUTES) else nullcontext():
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
        if timezone.now() - min(first.created_at, arrived) >= PATIENCE and _take_over(first):
            try:
                return _remembering(first, answer)
            except IntegrityError:
                raise WrongState(
                    f"The first request with this {HEADER} is still running. Repeat it later."
                ) from None
        time.sleep(POLL_SECONDS)


def _take_over(record: IdempotentRequest) -> bool:
    """The empty reply marks a key under which something may exist, so that no refusal forgets it."""
    return bool(IdempotentRequest.objects.filter(pk=record.pk, status=None).update(stored_reply=b""))


def _remembering(record: IdempotentRequest, answer: Answer) -> HttpResponseBase:
    reply, unanswered = answer(), IdempotentRequest.objects.filter(pk=record.pk, status=None)
    if isinstance(reply, HttpResponse) and reply.status_code < 300:
        unanswered.update(status=reply.status_code, stored_reply=codec.seal(reply.content, encrypted=True))
    else:
        unanswered.filter(stored_reply=None).delete()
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
