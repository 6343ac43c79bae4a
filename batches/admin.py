from typing import Any

from django.contrib import admin
from django.db.models import QuerySet

from batches.models import Batch
from batches.operations import control
from queues.admin.base import ReadOnlyAdmin

COLUMNS = ("name", "queue", "status", "rows", "creator", "archived", "deleted_at")


@admin.register(Batch)
class BatchAdmin(ReadOnlyAdmin):
    list_display = COLUMNS
    list_filter = ["archived"]
    search_fields = ["group__label"]
    ordering = ["-id"]
    fields = (*COLUMNS, "uuid", "totals", "file_name", "trigger", "batch_size", "rows_skipped", "error")
    actions = ["stop", "archive", "unarchive"]

    def totals(self, batch: Batch) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in batch.group.totals.items())

    @admin.action(description="Stop the selected batches")
    def stop(self, request: Any, batches: QuerySet[Batch]) -> None:
        for batch in batches.filter(deleted_at=None):
            control.stop_batch(request.actor, batch.uuid)

    @admin.action(description="Archive the selected batches")
    def archive(self, request: Any, batches: QuerySet[Batch]) -> None:
        for batch in batches.filter(deleted_at=None):
            control.archive_batch(request.actor, batch.uuid)

    @admin.action(description="Unarchive the selected batches")
    def unarchive(self, request: Any, batches: QuerySet[Batch]) -> None:
        for batch in batches.filter(deleted_at=None):
            control.archive_batch(request.actor, batch.uuid, archived=False)
