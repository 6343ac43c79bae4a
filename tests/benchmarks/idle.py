"""What an idle `serve` costs, and how soon it starts new work."""

import random
import time
from collections import defaultdict

from tests.benchmarks.figures import p95, print_table
from tests.benchmarks.installs import installed, new_queue

WATCHED_SECONDS = 10
SAMPLES = 20


def run(options):
    figures = defaultdict(lambda: defaultdict(list))
    for _ in range(options.rounds):
        for setup in options.setup:
            for name, value in _measure(setup):
                figures[name][setup].append(value)
    print_table("Idle serve", figures)


def _measure(setup):
    with installed(setup) as stack:
        started = time.perf_counter()
        serve = stack.serve()
        yield "First start, seconds", time.perf_counter() - started
        queue = new_queue(stack, "clock")
        # Long enough apart for the drain to end, so that each goes through the broker.
        delays = [_add_to_start_ms(stack, queue, pause=1.1 + random.random() / 5) for _ in range(SAMPLES + 1)]
        yield "Add to start, p95 ms", p95(delays[1:])
        time.sleep(2)
        family = serve.family()
        before = _cpu_seconds(family)
        time.sleep(WATCHED_SECONDS)
        yield "CPU, % of a core", (_cpu_seconds(family) - before) / WATCHED_SECONDS * 100
        yield "Memory, MB (PSS)", sum(process.memory_full_info().pss for process in family) / 10**6


def _add_to_start_ms(stack, queue, pause):
    sent = time.time()
    key = stack.api.post(f"{queue}/items", {"content": {}})["key"]
    time.sleep(pause)
    return (stack.api.get(f"/items/{key}")["result"] - sent) * 1000


def _cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)
