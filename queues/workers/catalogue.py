"""The triggers of one worker process, ready to run and as fresh as their rows."""

import time
from collections.abc import Callable, Coroutine, Set
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from queues.engine import sql
from queues.models import Trigger, TriggerKind
from queues.outbound.client import Client
from queues.triggers import declared
from queues.triggers.function import FunctionTrigger
from queues.triggers.http import HttpTrigger
from queues.triggers.outcome import Ending, Outcome, failed
from queues.triggers.run import Run

RECHECK_SECONDS = 0.1


@dataclass(slots=True, frozen=True, kw_only=True)
class Runnable:
    """Either `call` runs on a thread, or `execute` on the event loop."""

    timeout: float
    repeatable: bool = True
    # Users' own code, which may ignore a request to stop.
    in_process: bool = False
    call: Callable[[Run], Outcome] | None = None
    execute: Callable[[Run], Coroutine[Any, Any, Outcome]] | None = None


class Catalogue:
    def __init__(self, client_for: Callable[[bool], Client]) -> None:
        self._client_for = client_for
        self._declared = declared.load_all(settings.QC_TRIGGER_MODULES)
        self._versions: dict[int, int] = {}
        self._rows: dict[int, Trigger] = {}
        self._ready: dict[int, Runnable] = {}
        self._checked: Set[int] = set()
        self._checked_at = 0.0

    def doubt(self) -> None:
        """Work was added, resumed or retried, and must see the edits that came before it."""
        self._checked = set()

    def refresh(self, ids: Set[int]) -> None:
        if ids <= self._checked and time.monotonic() < self._checked_at + RECHECK_SECONDS:
            return
        self._checked, self._checked_at = ids, time.monotonic()
        current = sql.run(
            f"SELECT id, version FROM {Trigger._meta.db_table} WHERE {sql.among('id')}",
            [sql.listed(list(ids))],
        )
        if stale := [pk for pk, version in current if self._versions.get(pk) != version]:
            for row in Trigger.objects.filter(id__among=stale):
                self._rows[row.pk], self._versions[row.pk] = row, row.version
                self._ready.pop(row.pk, None)

    def __getitem__(self, trigger_id: int) -> Runnable:
        if trigger_id not in self._ready:
            self._ready[trigger_id] = self._prepare(self._rows.get(trigger_id))
        return self._ready[trigger_id]

    def _prepare(self, row: Trigger | None) -> Runnable:
        if row is None or row.deleted_at:
            return _failing("The item's trigger has been deleted.")
        if row.kind == TriggerKind.HTTP:
            http = HttpTrigger(row.url, row.method, row.headers, row.body, self._client_for(row.exempt))
            return Runnable(timeout=row.timeout_ms / 1000, repeatable=row.repeatable, execute=http.execute)
        code = self._declared.get(row.name)
        if code is None:
            return _failing(
                f"No module in this worker's QC_TRIGGER_MODULES declares the trigger “{row.name}”."
            )
        if not isinstance(code, FunctionTrigger):
            return Runnable(timeout=code.timeout, repeatable=code.repeatable, execute=code.execute)
        how: dict[str, Any] = {"execute": code.execute} if code.is_async else {"call": code.call}
        return Runnable(timeout=code.timeout, repeatable=code.repeatable, in_process=True, **how)


def _failing(message: str) -> Runnable:
    return Runnable(timeout=60, call=lambda run: failed(Ending.APPLICATION, message))
