import os
import shutil

import pytest
from kombu import Connection

from config.broker import MAX_BACKLOG, Transport


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "broker"


@pytest.fixture
def runs(folder):
    with (
        Connection(transport=Transport, transport_options={"folder": str(folder)}) as connection,
        connection.SimpleQueue("runs", no_ack=True) as queue,
    ):
        yield queue


def test_messages_arrive_in_order_past_a_half_written_one(runs, folder):
    runs.put("first")
    runs.put("second")
    (folder / "0_torn.runs.msg").write_text('{"body": "')
    assert [runs.get_nowait().payload for _ in range(2)] == ["first", "second"]
    assert list(folder.iterdir()) == []


def test_a_deleted_folder_is_an_empty_broker(runs, folder):
    runs.put("lost")
    shutil.rmtree(folder)
    with pytest.raises(runs.Empty):
        runs.get_nowait()
    runs.put("later")
    assert runs.get_nowait().payload == "later"


def test_messages_that_nobody_takes_stop_piling_up(runs):
    for number in range(MAX_BACKLOG + 5):
        runs.put(number)
    assert runs.qsize() == MAX_BACKLOG


def test_a_sender_wakes_live_workers_and_clears_away_dead_ones(runs, folder):
    folder.mkdir()
    live, dead = folder / "live.runs.bell", folder / "dead.runs.bell"
    os.mkfifo(live)
    os.mkfifo(dead)
    with os.fdopen(os.open(live, os.O_RDWR | os.O_NONBLOCK), "rb", buffering=0) as bell:
        runs.put("work")
        assert bell.read(10) == b"."
    assert not dead.exists()
