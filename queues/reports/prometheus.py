"""The actor's queues and the engine's health, for Prometheus. Everything is read at each scrape."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from queues.access.actor import Actor
from queues.models import Alert, Hold, State
from queues.reports import backlog
from queues.reports.backlog import MINUTE, floor
from queues.reports.health import engine_health
from queues.reports.overview import watched_queues
from queues.reports.undelivered import undelivered_counts

PREFIX = "queue_control_"


@dataclass(eq=False)
class Readings(Collector):
    actor: Actor

    def collect(self) -> Iterator[Metric]:
        health, queues = engine_health(), watched_queues(self.actor)
        now, codes = health.now, {queue.pk: queue.code for queue in queues}

        def per_queue(name: str, meaning: str, values: Mapping[int, float]) -> Metric:
            return _gauge(name, meaning, ["queue"], (([c], values.get(pk, 0)) for pk, c in codes.items()))

        yield _gauge("workers", "Worker processes that are alive.", [], [([], health.workers)])
        yield _gauge("upkeep_up", "1 while upkeep runs.", [], [([], health.upkeep)])
        states = (([q.code, state], getattr(q, f"n_{state}")) for q in queues for state in State.values)
        yield _gauge("items", "Items by stored state.", ["queue", "state"], states)
        holds = (([q.code, hold], hold in q.holds) for q in queues for hold in Hold.values)
        yield _gauge("held", "1 while the queue has this hold.", ["queue", "hold"], holds)

        started = CounterMetricFamily(f"{PREFIX}attempts_started", "Attempts started.", labels=["queue"])
        for queue in queues:
            started.add_metric([queue.code], queue.claims)
        yield started

        ended = backlog.endings(queues, floor(now) - 5 * MINUTE, floor(now) - MINUTE)
        outcomes = (
            ([code, name], n) for pk, code in codes.items() for name, n in ended[pk]._asdict().items()
        )
        yield _gauge(
            "ended_5m", "Items that ended in the last five whole minutes.", ["queue", "outcome"], outcomes
        )

        waits = {pk: ms / 1000 for pk, ms in backlog.oldest_wait_ms(queues, now).items()}
        yield per_queue("oldest_wait_seconds", "How long the oldest ready item has waited.", waits)
        overdue = backlog.overdue(queues, now)
        yield per_queue(
            "overdue_items", f"Ready items past their due date, up to {backlog.OVERDUE_CAP}.", overdue
        )
        yield per_queue(
            "undelivered_webhooks", "Webhooks whose last try failed.", undelivered_counts(queues, now)
        )
        firing = Alert.objects.firing().filter(queue_id__among=codes).values_list("queue_id", "kind")
        alerts = (([codes[pk], kind], 1) for pk, kind in firing)
        yield _gauge("alert_firing", "1 while the alert fires.", ["queue", "kind"], alerts)


def _gauge(name: str, meaning: str, labels: list[str], samples: Iterable[tuple[list[str], float]]) -> Metric:
    family = GaugeMetricFamily(PREFIX + name, meaning, labels=labels)
    for values, number in samples:
        family.add_metric(values, float(number))
    return family
