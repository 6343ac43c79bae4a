"""Upkeep is a set of duties, one to a module. Each is safe to run twice at once.

A quick duty runs inside the tick, on capacity that nothing else shares. A chore is anything that can
take longer than a moment: the tick only asks whether it is needed, and other processes do it.
"""

import importlib
import logging
import pkgutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import TypeVar

from django.core.cache import cache
from django.db import OperationalError, connection

from config.celery import app
from queues.errors import QueueControlError

logger = logging.getLogger(__name__)

Work = TypeVar("Work", bound=Callable[[], object])

# How long a chore should work before it returns True and lets others have a go.
SHIFT_SECONDS = 2.0
# A chore that was sent and has not returned is sent again after this long, in case it was lost.
RESEND_AFTER_SECONDS = 10


@dataclass(slots=True)
class Duty:
    work: Callable[[], object]
    every: float
    needed: Callable[[], bool] | None
    next_at: float = 0


_duties: dict[str, Duty] = {}


def quick(*, every: float = 0) -> Callable[[Work], Work]:
    return _declare(every, None)


def chore(*, needed: Callable[[], bool], every: float = 0) -> Callable[[Work], Work]:
    """`needed` is a cheap question, asked each tick or `every` seconds. The work returns True to go on."""
    return _declare(every, needed)


def discover(package: ModuleType) -> None:
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)


def tick() -> None:
    for name, duty in _duties.items():
        if time.monotonic() < duty.next_at:
            continue
        duty.next_at = time.monotonic() + duty.every
        try:
            if duty.needed is None:
                duty.work()
            elif duty.needed():
                _send(name)
        except Exception:
            logger.exception("The duty %s failed.", name)
            connection.close_if_unusable_or_obsolete()


def start_soon(work: Callable[[], object]) -> None:
    """Spare a chore the wait for the next tick. Call it after the commit."""
    try:
        _send(_name(work))
    except Exception as error:
        logger.warning("The broker is unreachable, so %s waits until it is back: %s", _name(work), error)


@contextmanager
def on_its_own(task: str) -> Iterator[None]:
    """Around one queue's or batch's share of a duty: its trouble, such as a missing key, stops no other's."""
    try:
        yield
    except OperationalError:
        raise
    except Exception as error:
        logger.error(
            "%s failed: %s", task, error, exc_info=not isinstance(error, QueueControlError | OSError)
        )


def do_chore(name: str) -> None:
    unfinished = _duties[name].work()
    cache.delete(f"chore:{name}")
    if unfinished:
        _send(name)


def _send(name: str) -> None:
    if cache.add(f"chore:{name}", True, RESEND_AFTER_SECONDS):
        app.send_task("queues.chore", [name])


def _declare(every: float, needed: Callable[[], bool] | None) -> Callable[[Work], Work]:
    def declare(work: Work) -> Work:
        _duties[_name(work)] = Duty(work, every, needed)
        return work

    return declare


def _name(work: Callable[[], object]) -> str:
    return f"{work.__module__}.{work.__name__}"
