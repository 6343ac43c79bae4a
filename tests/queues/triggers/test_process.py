import asyncio
import json

import psutil
import pytest
import uvloop

from queues.limits import ERROR_BYTES, MIB
from queues.triggers import Run, process
from queues.triggers.outcome import Ending
from queues.triggers.process import CommandTrigger
from tests.harness.waiting import wait_until


def execute(arguments, run=None, **options):
    return uvloop.run(CommandTrigger("test", arguments, **options).execute(run or Run()))


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_content_goes_in_and_the_result_comes_out():
    content = {"text": "$(date) é" * 50_000, "id": 10**30}
    assert json.loads(execute(["cat", "/dev/stdin"], Run(content=content)).result) == content


def test_a_command_need_not_read_its_input():
    assert execute(["echo", "$HOME; x"], Run(content={"text": "x" * MIB})).result == b'"$HOME; x"'


def test_a_command_gets_its_run_and_none_of_the_servers_secrets(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "hidden")
    outcome = execute(["env"], Run(key="k", attempt=2, idempotency_key="i"), env={"MODE": "fast"})
    lines = json.loads(outcome.result).splitlines()
    assert {"QC_ITEM_KEY=k", "QC_ATTEMPT=2", "QC_IDEMPOTENCY_KEY=i", "MODE=fast"} <= set(lines)
    assert "DATABASE_URL=hidden" not in lines


@pytest.mark.parametrize(
    ("script", "ending", "message"),
    [
        ("echo No amount > /dev/stderr; exit 65", Ending.BUSINESS, "No amount"),
        ("exit 65", Ending.BUSINESS, "Exit code 65"),
        ("echo starting >&2; echo disk full >&2; exit 1", Ending.APPLICATION, "Exit code 1: disk full"),
        ("kill -9 $$", Ending.APPLICATION, "Ended by signal 9"),
    ],
)
def test_the_exit_code_decides_the_ending(script, ending, message):
    outcome = execute(["sh", "-c", script])
    assert outcome.ending is ending
    assert outcome.message.startswith(message)


def test_a_missing_program_is_an_application_failure(tmp_path):
    outcome = execute([str(tmp_path / "missing")])
    assert outcome.ending is Ending.APPLICATION
    assert "No such file" in outcome.message


def test_a_flood_of_output_is_cut():
    assert json.loads(execute(["sh", "-c", "yes | head -c 50000000"]).result)["cut"] is True
    outcome = execute(["sh", "-c", "yes | head -c 5000000 >&2; echo the cause >&2; exit 1"])
    assert outcome.message == "Exit code 1: the cause"
    assert outcome.traceback.startswith("[cut]")
    assert len(outcome.traceback.encode()) <= ERROR_BYTES


def test_cancelling_ends_the_command_and_its_children(tmp_path):
    pids = tmp_path / "pids"
    script = "trap '' TERM; sleep 600 & echo $$ $! > new; mv new pids; wait"

    async def scenario():
        task = asyncio.create_task(CommandTrigger("test", ["sh", "-c", script], cwd=tmp_path).execute(Run()))
        await asyncio.to_thread(wait_until, pids.exists)
        shell, child = map(int, pids.read_text().split())
        while not task.done():
            task.cancel()
            await asyncio.sleep(0)
        assert task.cancelled()
        assert not psutil.pid_exists(shell)
        wait_until(lambda: not is_running(child))

    uvloop.run(scenario())


def test_what_a_command_leaves_running_neither_holds_the_run_nor_outlives_it(monkeypatch):
    monkeypatch.setattr(process, "LINGER_SECONDS", 0.2)
    child = int(execute(["sh", "-c", "sleep 600 & echo $!"]).result)
    wait_until(lambda: not is_running(child))
