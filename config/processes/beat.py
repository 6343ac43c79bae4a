import logging
from typing import Any

from celery import beat

from config.celery import app

logger = logging.getLogger(__name__)


class Scheduler(beat.Scheduler):
    """Keeps no schedule file, and reports a broker outage once and not at every tick."""

    producer: Any = None  # Each send takes one from the pool, so nothing waits to reconnect.
    failing = False

    def adjust(self, n: float, drift: float = 0) -> float:
        return n  # Celery's own wakes 10 ms early and spins until the tick is due.

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        try:
            self.apply_async(entry, advance=False)
        except beat.SchedulingError as error:
            if not self.failing:
                logger.error("Upkeep can't reach the broker and keeps trying: %s", error.__context__)
            self.failing = True
        else:
            if self.failing:
                logger.info("Upkeep has reached the broker again.")
            self.failing = False


def send_ticks() -> None:
    beat.Service(app, scheduler_cls=Scheduler).start()
