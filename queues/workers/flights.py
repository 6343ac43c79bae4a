"""The runs in flight in one process: plain functions on threads, the rest on an event loop."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from queue import SimpleQueue

import uvloop
from django.conf import settings

from queues.engine.claim import Claim
from queues.engine.settle import Report
from queues.outbound.client import Client
from queues.triggers.outcome import Ending, Outcome
from queues.triggers.run import Run
from queues.workers.catalogue import Runnable

SHUT_DOWN = "The worker was shut down during the run."
# How long a cancelled coroutine gets to clean up before it counts as stuck.
CLEAN_UP_SECONDS = 3
# After one run lands, the wait for more to share its turn, and the longest while the triggers use the core.
GATHER_SECONDS, BUSY_GATHER_SECONDS = 0.002, 0.03


def trigger_time() -> float:
    """On the drain's thread: the processor time of every other."""
    return time.process_time() - time.thread_time()


@dataclass(slots=True, eq=False)
class Flight:
    claim: Claim
    trigger: Runnable
    run: Run
    deadline: float
    task: asyncio.Task[None] | None = None

    @property
    def stuck_at(self) -> float:
        return self.deadline + (CLEAN_UP_SECONDS if self.trigger.execute else 0)

    def report(self, outcome: Outcome) -> Report:
        return Report(self.claim.item_id, self.claim.attempt, self.claim.queue_id, outcome)

    def timed_out(self) -> Outcome:
        return Outcome(
            ending=Ending.TIMEOUT, message=f"Stopped at its timeout of {self.trigger.timeout:g} s."
        )

    def interrupted(self) -> Outcome:
        return Outcome(
            ending=Ending.GIVEN_BACK if self.trigger.repeatable else Ending.STALLED, message=SHUT_DOWN
        )


class Flights:
    """Only the drain's thread calls these methods."""

    def __init__(self) -> None:
        self.flying: set[Flight] = set()
        self._landed: deque[tuple[Flight, Outcome]] = deque()
        self._arrival = threading.Event()
        self._awaited = 1
        self._calls: SimpleQueue[Flight] = SimpleQueue()
        self._threads = self._calling = 0
        self._loop = uvloop.new_event_loop()
        self._clients: dict[bool, Client] = {}
        threading.Thread(target=self._loop.run_forever, name="triggers", daemon=True).start()

    def client(self, exempt: bool) -> Client:
        async def connect() -> Client:
            return Client(settings.QC_ALLOWED_NETWORKS, exempt)

        if exempt not in self._clients:
            self._clients[exempt] = asyncio.run_coroutine_threadsafe(connect(), self._loop).result()
        return self._clients[exempt]

    def start(self, flights: Sequence[Flight]) -> None:
        self.flying.update(flights)
        calls = [flight for flight in flights if flight.trigger.call]
        self._calling += len(calls)
        while self._threads < self._calling:
            self._threads += 1
            threading.Thread(target=self._serve_calls, name="trigger", daemon=True).start()
        for flight in calls:
            self._calls.put(flight)
        if len(calls) < len(flights):
            self._loop.call_soon_threadsafe(
                self._begin, [flight for flight in flights if flight.trigger.execute]
            )

    def wait(self, count: int, seconds: float) -> bool:
        """Until `count` runs have landed."""
        self._awaited = count
        self._arrival.clear()
        return len(self._landed) >= count or self._arrival.wait(seconds)

    def gather(self) -> None:
        """Let more runs land. While they keep the core busy, a turn would only take it from them."""
        deadline, used = time.monotonic() + BUSY_GATHER_SECONDS, trigger_time()
        while not self.wait(len(self.flying), GATHER_SECONDS) and time.monotonic() < deadline:
            before, used = used, trigger_time()
            if used - before < GATHER_SECONDS / 2:
                return

    def collect(self) -> list[Report]:
        reports = []
        for _ in range(len(self._landed)):
            flight, outcome = self._landed.popleft()
            self.flying.remove(flight)
            self._calling -= flight.trigger.call is not None
            reports.append(flight.report(outcome))
        return reports

    def interrupt(self) -> None:
        """Cancel what can be cancelled."""

        def cancel(flights: list[Flight]) -> None:
            for flight in flights:
                if flight.task:
                    flight.task.cancel()

        self._loop.call_soon_threadsafe(cancel, list(self.flying))

    def _serve_calls(self) -> None:
        while True:
            flight = self._calls.get()
            outcome = flight.trigger.call(flight.run)  # type: ignore[misc]
            self._land(flight, flight.timed_out() if time.monotonic() > flight.deadline else outcome)
            del flight, outcome

    def _begin(self, flights: list[Flight]) -> None:
        for flight in flights:
            flight.task = self._loop.create_task(self._execute(flight))

    async def _execute(self, flight: Flight) -> None:
        try:
            async with asyncio.timeout(flight.trigger.timeout):
                outcome = await flight.trigger.execute(flight.run)  # type: ignore[misc]
        except TimeoutError:
            outcome = flight.timed_out()
        except asyncio.CancelledError:
            outcome = flight.interrupted()
        self._land(flight, outcome)

    def _land(self, flight: Flight, outcome: Outcome) -> None:
        self._landed.append((flight, outcome))
        if len(self._landed) >= self._awaited and not self._arrival.is_set():
            self._arrival.set()
