"""Old one-minute buckets go. The hour's bucket holds their sum."""

from datetime import timedelta

from django.db.models import QuerySet

from queues.engine import clock
from queues.models import Bucket, Queue, Span
from queues.models.activity import MINUTES_KEPT
from queues.upkeep.duties import chore
from queues.upkeep.expiry import delete_some

# A period that starts just inside the limit is rounded down, and takes a moment to read.
MARGIN = timedelta(hours=1)


def _old_minutes() -> QuerySet[Bucket]:
    before = clock.now() - MINUTES_KEPT - MARGIN
    return Bucket.objects.filter(queue__in=Queue.objects.values("pk"), span=Span.MINUTE, start__lt=before)


@chore(needed=lambda: _old_minutes().exists(), every=3600)
def forget_minutes() -> bool:
    return delete_some(_old_minutes())
