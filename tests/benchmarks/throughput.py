"""Items a second through `serve`, in turn with the peers."""

from collections import defaultdict
from functools import partial

from tests.benchmarks import peer_celery, peer_pgqueuer
from tests.benchmarks.endpoint import endpoint
from tests.benchmarks.figures import print_table
from tests.benchmarks.installs import installed, new_queue, time_runs, time_upload, upload

NO_OP, HTTP = "No-op runs, limit 100", "HTTP runs, limit 100"
ACCEPTING, ENTERING = "CSV file accepted; the peers' bulk add", "CSV file accepted and all in the queue"
FILE_ROWS = 400_000
# Trigger, concurrency limit, items.
CASES = {
    NO_OP: ("no-op", 100, 60_000),
    HTTP: ("endpoint", 100, 30_000),
    "No-op runs, limit 10": ("no-op", 10, 8000),
    "No-op runs, limit 1": ("no-op", 1, 1000),
    "100 ms runs, limit 100": ("tenth-of-a-second", 100, 8000),
}
PEERS = {
    "PgQueuer, global limit": partial(peer_pgqueuer.measure, peer_pgqueuer.GLOBAL_LIMIT, 30_000),
    "PgQueuer, worker limit": partial(peer_pgqueuer.measure, peer_pgqueuer.WORKER_LIMIT, 30_000),
    "Celery": partial(peer_celery.measure, 5000),
}


def run(options):
    cases = {name: case for name, case in CASES.items() if options.only in name}
    rates = defaultdict(lambda: defaultdict(list))
    with endpoint() as url:
        for _ in range(options.rounds):
            for setup in options.setup:
                for name, rate in _ours(setup, cases, url):
                    rates[name][setup].append(rate)
            for peer, measure in PEERS.items():
                for name in cases.keys() & {NO_OP, HTTP}:
                    adding, running = measure(url if name == HTTP else None)
                    rates[name][peer].append(running)
                    rates[ACCEPTING][peer].append(adding)
    print_table("Items a second", rates)


def _ours(setup, cases, url):
    with installed(setup) as stack:
        stack.serve()
        stack.api.post("/triggers", {"name": "endpoint", "url": url})
        for name, (trigger, limit, count) in cases.items():
            queue = new_queue(stack, trigger, limit)
            stack.api.post(f"{queue}/pause")
            upload(stack, queue, count)
            yield name, time_runs(stack, queue, count)
        stack.run("verify")
        if NO_OP in cases:
            queue = new_queue(stack, "no-op")
            stack.api.post(f"{queue}/pause")
            for name, seconds in zip(
                (ACCEPTING, ENTERING), time_upload(stack, queue, FILE_ROWS), strict=True
            ):
                yield name, FILE_ROWS / seconds
