from celery import shared_task

from queues import upkeep
from queues.upkeep import duties
from queues.workers import process

duties.discover(upkeep)


@shared_task(name="queues.drain")
def drain() -> None:
    process.drain()


@shared_task(name="queues.tick")
def tick() -> None:
    duties.tick()


@shared_task(name="queues.chore")
def chore(name: str) -> None:
    duties.do_chore(name)
