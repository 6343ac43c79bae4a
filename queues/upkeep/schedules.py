from queues.engine import clock, locked
from queues.models import Schedule
from queues.operations.schedule import follow
from queues.upkeep.duties import on_its_own, quick


@quick()
def follow_schedules() -> None:
    due = Schedule.objects.filter(check_at__lte=clock.now())
    for queue_id in list(due.values_list("queue_id", flat=True)):
        with (
            on_its_own(f"Following the schedule of queue {queue_id}"),
            locked(queue_id, descendants=True) as ledger,
        ):
            for schedule in due.filter(queue_id=queue_id):
                follow(ledger, schedule)
