"""PgQueuer on PostgreSQL with asyncpg and uvloop, 100 in flight, in either of its two ways to limit."""

import asyncio
import json
import time

import aiohttp
import uvloop

from tests.benchmarks.installs import invoice_row
from tests.harness.servers import Postgres

# The limit across all workers, and the limit of one worker, with the largest batch that each allows.
GLOBAL_LIMIT = {"concurrency_limit": 100}, {"batch_size": 100}
WORKER_LIMIT = {}, {"batch_size": 50, "max_concurrent_tasks": 100}
ADDED_AT_ONCE = 5000


def measure(limits, count, url=None):
    """Returns the rates of adding and of running."""
    with Postgres(durable=True) as server:
        return uvloop.run(_measure(server.create_database(), count, url, *limits))


async def _measure(database, count, url, entrypoint_options, run_options):
    import asyncpg
    from pgqueuer import Queries, QueueManager

    connection = await asyncpg.connect(database)
    queries = Queries.from_asyncpg_connection(connection)
    await queries.install()
    await queries.optimize_autovacuum()
    payloads = [json.dumps(invoice_row(number)).encode() for number in range(count)]
    started = time.perf_counter()
    for start in range(0, count, ADDED_AT_ONCE):
        some = payloads[start : start + ADDED_AT_ONCE]
        await queries.enqueue(["work"] * len(some), some, [0] * len(some))
    adding = count / (time.perf_counter() - started)
    await connection.execute("ANALYZE")

    manager, done, finished = QueueManager(queries), 0, asyncio.Event()
    async with aiohttp.ClientSession() as session:

        @manager.entrypoint("work", **entrypoint_options)
        async def work(job):
            nonlocal done
            if url:
                async with session.post(url, data=job.payload) as reply:
                    await reply.json()
            done += 1
            if done == count:
                finished.set()

        started = time.perf_counter()
        running = asyncio.create_task(manager.run(**run_options))
        await asyncio.wait_for(finished.wait(), 300)
        rate = count / (time.perf_counter() - started)
        manager.shutdown.set()
        await running
    await connection.close()
    return adding, rate
