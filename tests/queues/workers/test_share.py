from types import SimpleNamespace

import pytest

from queues.workers import share
from tests.driver import add_many
from tests.factories import QueueFactory


@pytest.fixture
def clocks(monkeypatch):
    clocks = SimpleNamespace(wall=0, triggers=0)
    monkeypatch.setattr(share, "time", SimpleNamespace(monotonic=lambda: clocks.wall))
    monkeypatch.setattr(share, "trigger_time", lambda: clocks.triggers)
    return clocks


def test_a_process_leaves_others_their_part_of_each_queue_only_while_its_core_is_busy(driver, clocks):
    ours, flying = share.Share(), []

    def take_after_a_second(core_used):
        clocks.wall, clocks.triggers = clocks.wall + 1, clocks.triggers + core_used
        ours.update(flying, live_processes=3)
        claims = driver.take_turn([], free=100, idle=not flying, most=ours.left_of).claims
        flying.extend(SimpleNamespace(claim=claim) for claim in claims)
        return len(claims)

    add_many(QueueFactory(concurrency_limit=10), 20)
    assert (take_after_a_second(0.9), take_after_a_second(0.9)) == (4, 0)
    add_many(QueueFactory(concurrency_limit=2), 20)
    assert take_after_a_second(0.9) == 1
    assert take_after_a_second(0.01) == 6 + 1
