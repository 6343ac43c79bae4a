"""A file goes with its row. This removes those that a crash left behind."""

from contextlib import suppress
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from queues.engine import STEP
from queues.models import Attachment
from queues.models.discussion import FOLDER
from queues.portions import portions
from queues.upkeep.duties import chore

# A younger file may be waiting for its row to commit.
SETTLED_AFTER = timedelta(hours=1)


@chore(needed=lambda: default_storage.exists(FOLDER), every=6 * 3600)
def remove_stray_files() -> None:
    paths = [f"{FOLDER}/{name}" for name in default_storage.listdir(FOLDER)[1]]
    for some in map(set, portions(paths, STEP)):
        for path in some - set(Attachment.objects.filter(path__among=some).values_list("path", flat=True)):
            with suppress(FileNotFoundError):
                if timezone.now() - default_storage.get_modified_time(path) > SETTLED_AFTER:
                    default_storage.delete(path)
