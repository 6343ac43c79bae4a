"""Whether the parts of the installation are running."""

from dataclasses import dataclass
from datetime import datetime

from queues.engine import clock
from queues.models import Pulse, Worker
from queues.models.worker import SILENT_AFTER


@dataclass(frozen=True)
class EngineHealth:
    now: datetime
    workers: int
    upkeep_at: datetime | None

    @property
    def upkeep(self) -> bool:
        return self.upkeep_at is not None and self.now - self.upkeep_at < SILENT_AFTER


def engine_health() -> EngineHealth:
    now = clock.now()
    return EngineHealth(
        now, Worker.objects.alive(now).count(), Pulse.objects.values_list("beat_at", flat=True).first()
    )
