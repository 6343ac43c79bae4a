import os
import signal
import socket

import httpx
import psutil

from tests.harness import wait_until
from tests.harness.process import is_alive

PARTS = 5


def answers(stack):
    try:
        return httpx.get(f"{stack.url}/healthz", trust_env=False).status_code < 500
    except httpx.TransportError:
        return False


def parts_of(process):
    return [part for part in psutil.Process(process.pid).children() if is_alive(part)]


def family_once_started(serve):
    # The web server, the worker and the chores each have processes of their own.
    wait_until(lambda: sum(bool(part.children()) for part in parts_of(serve)) == 3, "every part")
    return serve.family()


def wait_until_gone(processes):
    wait_until(lambda: not any(map(is_alive, processes)), "every process to end")


def test_ctrl_c_stops_everything_quietly(make_stack, setup):
    stack = make_stack(setup, empty=True)
    serve = stack.serve()
    assert answers(stack)
    family = family_once_started(serve)

    os.killpg(serve.pid, signal.SIGINT)

    assert serve.wait() == 0
    wait_until_gone(family)
    assert [word for word in ("Traceback", "ERROR", "WARNING") if word in serve.log] == []


def test_dead_parts_are_restarted_and_none_outlives_a_killed_parent(make_stack):
    stack = make_stack()
    serve = stack.serve()
    first_generation = family_once_started(serve)[1:]

    for part in parts_of(serve):
        part.kill()

    wait_until_gone(first_generation)
    wait_until(lambda: len(parts_of(serve)) == PARTS and answers(stack), "the restart")
    assert serve.log.count("Restarting it") == PARTS

    family = family_once_started(serve)
    serve.popen.kill()
    wait_until_gone(family)


def test_a_taken_port_is_refused_in_one_line(make_stack):
    stack = make_stack()
    with socket.create_server(("127.0.0.1", stack.port)):
        done = stack.run("serve", "--port", stack.port, check=False)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert f"127.0.0.1:{stack.port}: Address already in use" in line


def test_a_part_that_starts_during_an_outage_waits_for_the_database(make_stack):
    stack = make_stack("services")
    stack.postgres.stop()
    web = stack.start("web", "--port", stack.port)
    web.wait_for_log("Waiting for the database: connection failed")
    stack.postgres.start()
    web.wait_for_log(stack.url)
    assert stack.api.get("/queues/default")["code"] == "default"


def test_separate_parts_wait_for_setup_and_stop_cleanly(make_stack):
    stack = make_stack(empty=True)
    worker = stack.start_worker()
    worker.wait_for_log("Waiting for `queue-control setup`")
    stack.start_parts(workers=0)
    wait_until(lambda: len(worker.family()) > 1 and len(stack.upkeep.family()) > 4, "the pools")
    family = [member for process in stack.processes for member in process.family()]

    os.killpg(worker.pid, signal.SIGINT)

    assert [worker.wait(), stack.upkeep.stop(), stack.web.stop()] == [0, 0, 0]
    wait_until_gone(family)
    assert not any("Traceback" in process.log for process in stack.processes)


def test_a_worker_outlasts_dying_processes_and_a_broker_outage(make_stack):
    stack = make_stack("services")
    worker = stack.start_worker(processes=2)
    with stack.redis.client() as redis:

        def is_consuming():
            return any(client["cmd"] == "brpop" for client in redis.client_list())

        wait_until(is_consuming)
        killed = parts_of(worker)
        for process in killed:
            process.kill()
        stack.redis.restart()
        wait_until(lambda: is_consuming() or not worker.running)
    wait_until(lambda: len(set(parts_of(worker)) - set(killed)) == 2, "the replacements")
    assert worker.stop() == 0
