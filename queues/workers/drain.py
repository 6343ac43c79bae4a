"""The loop that a worker process runs while there is work."""

import logging
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db import Error, connection

from queues import codec
from queues.engine import flows, stalls, turn, wakeup
from queues.engine.claim import Claim
from queues.engine.ledger import Ledger
from queues.engine.progress import Note
from queues.engine.settle import Report
from queues.errors import KeyMissing
from queues.models.keys import format_key, idempotency_key
from queues.triggers.outcome import Ending, Outcome
from queues.triggers.run import Run
from queues.workers.catalogue import Catalogue
from queues.workers.flights import CLEAN_UP_SECONDS, Flight, Flights
from queues.workers.heartbeat import Heartbeat
from queues.workers.share import Share

logger = logging.getLogger(__name__)

# A running drain can't receive a Celery message, so with slots free it asks an index this often.
POLL_SECONDS = 0.015
LINGER_SECONDS = 1.0
RECONNECT_SECONDS = 0.5
WEDGED_AFTER_SECONDS = 10
KEY_RETRY_MS = 30_000
UNSENT_NOTES = 5000


class Drain:
    def __init__(self, heartbeat: Heartbeat, slots: int, is_stopping: Callable[[], bool]) -> None:
        self.heartbeat, self.vitals = heartbeat, heartbeat.vitals
        self.slots, self.is_stopping = slots, is_stopping
        self.flights, self.share = Flights(), Share()
        self.triggers = Catalogue(self.flights.client)
        self.reports: list[Report] = []
        self.notes: deque[Note] = deque(maxlen=UNSENT_NOTES)
        self.stuck: list[Flight] = []
        self.alone = self.disconnected = self.called_for_help = self.can_take_more = False
        self.next_look_at = 0.0
        self.last_ledger: Ledger | None = None

    def run(self) -> None:
        """Returns when there is nothing to do, or once a shutdown has dealt with every run."""
        self.called_for_help = False
        linger_until = 0.0
        while not self.is_stopping():
            if self._step(claiming=True):
                linger_until = time.monotonic() + LINGER_SECONDS
            elif time.monotonic() > linger_until and not self._expects_work():
                return
            self._wait()
        self._shut_down()

    def _step(self, *, claiming: bool) -> bool:
        """Take one turn. Returns whether this process has anything in hand."""
        self.reports += self.flights.collect()
        flying = self.flights.flying
        busy = bool(self.reports or flying)
        self._look_for_stuck_runs()
        self.alone = self.alone and bool(flying)
        free = self.slots - len(flying) if claiming and not self.alone and not self.stuck else 0
        self.share.update(flying, self.vitals.processes)
        notes = [self.notes.popleft() for _ in range(len(self.notes))]
        try:
            if self.disconnected:
                in_hand = {flight.claim.item_id for flight in flying} | {r.item_id for r in self.reports}
                stalls.give_back_unseen(self.vitals.worker_id, in_hand)
                self.disconnected = False
            taken = turn.take_turn(
                self.vitals.worker_id,
                self.reports,
                notes,
                free=free,
                idle=not flying,
                most=self.share.left_of,
                last=self.last_ledger,
            )
            self.reports, self.alone = [], self.alone or taken.alone
            self.last_ledger = taken.ledger
            self._start(taken.claims, follows_on=bool(taken.ledger and taken.ledger.follows_on))
        except (Error, KeyMissing) as error:
            if not self.disconnected:
                logger.warning("A turn failed. Its outcomes are kept, and it is tried again: %s", error)
            self.disconnected = True
            connection.close()
            time.sleep(RECONNECT_SECONDS)
            return True
        if self.stuck and len(self.stuck) == len(flying):
            logger.error(
                "The item %s is past its timeout, so its process is replaced.", self.stuck[0].run.key
            )
            self.heartbeat.exit_then_report([flight.report(flight.timed_out()) for flight in self.stuck])
        self.can_take_more = taken.more and 0 < len(taken.claims) < free
        if (
            taken.more
            and (len(flying) == self.slots or self.share.processes > 1)
            and not self.called_for_help
        ):
            self.called_for_help = True
            wakeup.wake_workers()
        return busy or bool(taken.claims)

    def _start(self, claims: list[Claim], *, follows_on: bool) -> None:
        if not follows_on:
            self.triggers.doubt()
        if not claims:
            return
        self.triggers.refresh({claim.trigger_id for claim in claims})
        flights, now = [], time.monotonic()
        for claim in claims:
            try:
                trigger = self.triggers[claim.trigger_id]
                flights.append(Flight(claim, trigger, self._run_of(claim), now + trigger.timeout))
            except KeyMissing as error:
                outcome = Outcome(
                    ending=Ending.GIVEN_BACK, message=error.message, retry_after_ms=KEY_RETRY_MS
                )
                self.reports.append(Report(claim.item_id, claim.attempt, claim.queue_id, outcome))
        if deadlines := [flight.stuck_at for flight in flights if flight.trigger.in_process]:
            self.vitals.wedged_at = max(self.vitals.wedged_at, max(deadlines) + WEDGED_AFTER_SECONDS)
        self.flights.start(flights)

    def _run_of(self, claim: Claim) -> Run:
        key = format_key(claim.item_id, claim.nonce)
        return Run(
            content=codec.decode(claim.stored_content),
            key=key,
            attempt=claim.attempt,
            idempotency_key=idempotency_key(key, claim.revision),
            reference=claim.reference or "",
            batch_id=claim.group_uuid,
            children=flows.children_of([claim.item_id])[claim.item_id] if claim.has_children else [],
            on_progress=partial(self._note, claim),
        )

    def _note(self, claim: Claim, message: str) -> None:
        self.notes.append(Note(claim.item_id, claim.attempt, claim.queue_id, message))

    def _look_for_stuck_runs(self) -> None:
        now = time.monotonic()
        if self.stuck or now > self.next_look_at or not self.flights.flying:
            self.next_look_at = now + 0.1
            self.stuck = [flight for flight in self.flights.flying if now > flight.stuck_at]
            own_code = [flight for flight in self.flights.flying if flight.trigger.in_process]
            last_deadline = max([now, *(flight.stuck_at for flight in own_code)])
            self.vitals.wedged_at = last_deadline + WEDGED_AFTER_SECONDS if own_code else 0

    def _wait(self) -> None:
        if not self.can_take_more and self.flights.wait(1, POLL_SECONDS):
            self.flights.gather()

    def _expects_work(self) -> bool:
        try:
            return turn.wakes_within(wakeup.SOON_MS)
        except Error:
            return True

    def _shut_down(self) -> None:
        self._finish_within(settings.QC_SHUTDOWN_GRACE)
        self.flights.interrupt()
        self._finish_within(CLEAN_UP_SECONDS, threads_too=False)
        if self.flights.flying:
            given_back = [flight.report(flight.interrupted()) for flight in self.flights.flying]
            self.heartbeat.exit_then_report(self.reports + given_back)

    def _finish_within(self, seconds: float, *, threads_too: bool = True) -> None:
        deadline = time.monotonic() + seconds
        while True:
            self._step(claiming=False)
            awaited = any(threads_too or flight.trigger.execute for flight in self.flights.flying)
            if not (awaited or self.reports) or time.monotonic() > deadline:
                return
            self._wait()
