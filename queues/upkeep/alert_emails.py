"""Hands alerts' emails to the mail server, at least once and in order."""

import time
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.db.models import Exists, OuterRef, QuerySet

from queues.engine import clock
from queues.models import AlertEmail
from queues.outbound.outbox import RETRY_FOR, next_try
from queues.upkeep.duties import SHIFT_SECONDS, chore

TIMEOUT_SECONDS = 5
# An exchange has several steps, and each may take nearly the whole timeout.
LEASE = timedelta(seconds=TIMEOUT_SECONDS * 12)


def _due() -> QuerySet[AlertEmail]:
    # "Cleared" must not overtake "Firing".
    earlier = AlertEmail.objects.filter(
        alert=OuterRef("alert"), recipient=OuterRef("recipient"), pk__lt=OuterRef("pk")
    ).exclude(next_try_at=None)
    return AlertEmail.objects.filter(~Exists(earlier), next_try_at__lte=clock.now())


@chore(needed=lambda: _due().exists(), every=2)
def send_alert_emails() -> bool:
    started = time.monotonic()
    while email := _due().order_by("next_try_at", "pk").first():
        row = AlertEmail.objects.filter(pk=email.pk)
        if not row.filter(next_try_at=email.next_try_at).update(next_try_at=clock.now() + LEASE):
            continue
        if error := _send(email):
            next_try_at = next_try(clock.now(), email.failures, email.created_at + RETRY_FOR)
            row.update(next_try_at=next_try_at, failures=email.failures + 1, error=error[:500])
        else:
            row.delete()
        if time.monotonic() - started > SHIFT_SECONDS:
            # A mail server that hangs must leave other chores their turn.
            return not error
    return False


def _send(email: AlertEmail) -> str | None:
    """Returns why it failed."""
    if not settings.QC_EMAIL_URL:
        return "QC_EMAIL_URL is not set."
    server = get_connection(timeout=TIMEOUT_SECONDS)
    try:
        EmailMessage(email.subject, email.body, to=[email.recipient], connection=server).send()
    except (OSError, ValueError) as error:
        return repr(error)
    return None
