"""What a new install starts with, and the triggers that code declares."""

import base64
import secrets

from django.conf import settings
from django.db import transaction

from config.keyfile import read_or_generate
from queues.models import Folder, Queue, Trigger, TriggerKind, User
from queues.models.folder import SHARED
from queues.triggers import declared
from queues.triggers.function import FunctionTrigger


def new_webhook_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


@transaction.atomic
def prepare() -> str | None:
    """Returns the admin's password if this call made one up."""
    generated = None
    if not Queue.objects.exists():
        # Never later: a fresh key in place of a lost one would hide the loss.
        if not settings.QC_ENCRYPTION_KEYS:
            read_or_generate(settings.QC_ENCRYPTION_KEY_FILE)
        queue = Queue(name="default", code="default", folder=_shared(), is_default=True)
        queue.creator = queue.modifier = "system"
        queue.webhook_secret = new_webhook_secret()
        queue.save()
        if not User.objects.filter(username="admin").exists():
            generated = None if settings.QC_ADMIN_PASSWORD else secrets.token_urlsafe(12)
            User.objects.create_superuser("admin", password=generated or settings.QC_ADMIN_PASSWORD)
    register_declared_triggers()
    return generated


def register_declared_triggers() -> None:
    """A trigger starts in `Shared`, and keeps its row when its module goes: items may still name it."""
    for name, code in declared.load_all(settings.QC_TRIGGER_MODULES).items():
        facts = {
            "kind": TriggerKind.PYTHON if isinstance(code, FunctionTrigger) else TriggerKind.COMMAND,
            "description": code.description,
            "timeout_ms": round(code.timeout * 1000),
            "repeatable": code.repeatable,
            "deleted_at": None,
        }
        Trigger.objects.exclude(kind=TriggerKind.HTTP).update_or_create(
            name=name, defaults=facts, create_defaults={**facts, "folder": _shared()}
        )


def _shared() -> Folder:
    return Folder.objects.get_or_create(path=SHARED)[0]
