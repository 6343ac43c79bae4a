"""Seals the archives whose items have moved to an encrypted queue."""

import time

from django.db.models import QuerySet

from queues.models import Archive
from queues.operations import archives
from queues.upkeep.duties import SHIFT_SECONDS, chore, on_its_own


def _to_seal() -> QuerySet[Archive]:
    return Archive.objects.filter(to_seal=True)


@chore(needed=lambda: _to_seal().exists(), every=5)
def seal_archives() -> bool:
    ends = time.monotonic() + SHIFT_SECONDS
    for archive in _to_seal().order_by("id"):
        with on_its_own(f"Sealing the archive {archive}"):
            archives.seal(archive)
            if time.monotonic() > ends:
                return True
    return False
