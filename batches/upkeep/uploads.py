from datetime import timedelta

from batches.models import Upload
from queues.engine import clock
from queues.upkeep.duties import quick

KEPT_FOR = timedelta(days=1)


@quick(every=60)
def discard_unused_uploads() -> None:
    for upload in Upload.objects.filter(created_at__lt=clock.now() - KEPT_FOR, batches=None)[:100]:
        upload.discard()
