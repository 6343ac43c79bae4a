"""Celery's prefork pool, for processes that end on purpose and must be replaced promptly."""

from collections.abc import Callable
from typing import Any

from celery.concurrency import asynpool, prefork


class ReplacingPool(asynpool.AsynPool):
    @property
    def timers(self) -> dict[Callable[[], Any], float]:
        # Celery can hear of an exit before the process can be reaped, and then waits 5 s to look again.
        return {self.maintain_pool: 1.0}

    def _track_child_process(self, proc: Any, hub: Any) -> None:
        # Reconnecting to the broker in that gap would crash the worker on the closed sentinel.
        if getattr(proc, "_sentinel_poll", True) is None:
            del proc._sentinel_poll
        super()._track_child_process(proc, hub)  # type: ignore[misc]


class TaskPool(prefork.TaskPool):
    Pool = ReplacingPool

    def did_start_ok(self) -> bool:
        # Celery would end the worker if a process has died by the time that the broker first answers.
        return True
