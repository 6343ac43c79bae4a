"""Forget old idempotency keys and ended sessions."""

from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from queues.engine import STEP
from queues.models import IdempotentRequest
from queues.models.idempotency import REMEMBERED_FOR
from queues.upkeep.duties import chore


def _old_requests() -> QuerySet[IdempotentRequest]:
    return IdempotentRequest.objects.filter(created_at__lt=timezone.now() - REMEMBERED_FOR)


def _ended_sessions() -> QuerySet[Session]:
    return Session.objects.filter(expire_date__lt=timezone.now())


@chore(needed=lambda: _old_requests().exists(), every=300)
def forget_idempotency_keys() -> bool:
    return _delete_some(_old_requests())


@chore(needed=lambda: _ended_sessions().exists(), every=3600)
def forget_sessions() -> bool:
    return _delete_some(_ended_sessions())


def _delete_some(rows: QuerySet) -> bool:
    return rows.filter(pk__in=rows.values("pk")[:STEP]).delete()[0] == STEP
