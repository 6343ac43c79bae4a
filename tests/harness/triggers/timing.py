"""Triggers for the benchmarks."""

import asyncio
import time

from queues.triggers import trigger


@trigger("no-op")
def no_op(run):
    pass


@trigger("tenth-of-a-second")
async def tenth_of_a_second(run):
    await asyncio.sleep(0.1)


@trigger("clock")
def clock(run):
    return time.time()
