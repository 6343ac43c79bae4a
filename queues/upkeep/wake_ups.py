from queues.engine import clock, turn, wakeup
from queues.models import Worker
from queues.upkeep.duties import quick


@quick()
def wake_idle_workers() -> None:
    """Only when a process is there to listen, so that messages never pile up."""
    if (
        turn.wakes_within(wakeup.SOON_MS)
        and Worker.objects.alive(clock.now()).filter(draining=False).exists()
    ):
        wakeup.wake_workers()
