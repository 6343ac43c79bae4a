"""One process could take all of a queue's runs, and would then run them on one core."""

import time
from collections import Counter
from collections.abc import Collection
from math import ceil

from queues.models import Queue
from queues.workers.flights import Flight, trigger_time

SAMPLE_SECONDS = 0.1
# The part of a core that triggers must use for sharing to begin, and to go on.
BUSY, STILL_BUSY = 0.3, 0.15


class Share:
    """While a process's triggers keep a core busy, it leaves the others their part of each queue's limit."""

    def __init__(self) -> None:
        self.processes = 1
        self._running: Counter[int] = Counter()
        self._sample = time.monotonic(), trigger_time()

    def update(self, flying: Collection[Flight], live_processes: int) -> None:
        """Call on the drain's thread, before a turn."""
        if time.monotonic() - self._sample[0] >= SAMPLE_SECONDS:
            (then, used_then), now, used = self._sample, time.monotonic(), trigger_time()
            self._sample = now, used
            busy = (used - used_then) / (now - then) > (STILL_BUSY if self.processes > 1 else BUSY)
            self.processes = live_processes if busy else 1
        if self.processes > 1:
            self._running = Counter(flight.claim.queue_id for flight in flying)

    def left_of(self, queue: Queue) -> int | None:
        """How many more of the queue's items this process may take, or None if it isn't sharing."""
        if self.processes <= 1 or queue.concurrency_limit is None:
            return None
        return max(ceil(queue.concurrency_limit / self.processes) - self._running[queue.pk], 0)
