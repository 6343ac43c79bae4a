import asyncio
import itertools
import json
import threading
from ipaddress import ip_network

import pytest
import uvloop

from queues.outbound.client import Client
from queues.triggers import Run
from queues.triggers.http import MASK, HttpTrigger, build_request, retry_after_ms
from queues.triggers.outcome import Ending
from tests.recording_server import RecordingServer, Reply

LOOPBACK = [ip_network("127.0.0.1")]
KEY = {"Authorization": "Bearer test/key-1234"}


@pytest.fixture
def server():
    with RecordingServer() as server:
        yield server


def execute(url, run=None, *, method="POST", headers=KEY, body=None, networks=LOOPBACK):
    async def scenario():
        async with Client(networks) as client:
            return await HttpTrigger(url, method, headers, body, client).execute(run or Run())

    return uvloop.run(scenario())


def test_by_default_the_content_is_posted_and_the_reply_is_the_result(server):
    server.reply("/run", status=201, json={"id": 10**30})
    outcome = execute(server.url("/run"), Run(content={"a": "é"}, idempotency_key="i", batch_id="b"))
    assert (outcome.ending, json.loads(outcome.result)) == (Ending.COMPLETED, {"id": 10**30})
    [request] = server.requests
    assert (request.method, request.json) == ("POST", {"a": "é"})
    expected = {
        "Idempotency-Key": "i",
        "X-Attempt": "1",
        "X-Batch-Id": "b",
        "Content-Type": "application/json",
    }
    assert {name: request.headers[name] for name in expected} == expected


def test_the_preview_is_the_request_that_is_sent(server):
    url, body = server.url("/invoices/{id}"), {"invoice": {"amount": "{Amount|number}"}}
    headers = {**KEY, "idempotency-key": "fixed"}
    run = Run(content={"id": "A/1", "Amount": "12.50"}, idempotency_key="i")
    preview = build_request(url, "PUT", headers, body, run)
    execute(url, run, method="PUT", headers=headers, body=body)
    [sent] = server.requests
    assert (sent.method, server.url(sent.target), sent.body) == (preview.method, preview.url, preview.body)
    assert {name: sent.headers[name] for name in preview.headers} == preview.headers
    assert sent.body == b'{"invoice":{"amount":12.50}}'
    assert sent.headers.getall("Idempotency-Key") == ["i"]
    assert preview.masked_headers["Authorization"] == MASK


def test_a_get_has_no_body(server):
    execute(server.url(), Run(content={"a": 1}), method="GET")
    assert server.requests[0].body == b""


def test_a_cell_that_does_not_fit_sends_nothing(server):
    outcome = execute(server.url(), Run(content={"Amount": "n/a"}), body=["{Amount|number}"])
    assert (outcome.ending, server.requests) == (Ending.BUSINESS, [])
    assert "Amount" in outcome.message


def test_the_status_decides_the_ending(server):
    statuses = {
        Ending.COMPLETED: [200, 202, 204],
        Ending.THROTTLED: [429],
        Ending.APPLICATION: [401, 403, 408, 425, 500, 503, 599],
        Ending.BUSINESS: [301, 302, 303, 304, 400, 404, 409, 422],
    }
    for ending in statuses:
        for status in statuses[ending]:
            server.reply("/run", status=status, headers={"Location": "/login"})
            assert execute(server.url("/run")).ending is ending, status
    assert server.received("/login") == []


def test_a_throttled_run_says_how_long_to_wait(server):
    dated = {"Date": "Sun, 06 Nov 1994 08:49:37 GMT", "Retry-After": "Sun, 06 Nov 1994 08:50:07 GMT"}
    server.reply("/", *(Reply(status=429, headers=each) for each in ({"Retry-After": "2"}, dated, {})))
    assert [execute(server.url()).retry_after_ms for _ in range(3)] == [2000, 30_000, None]


@pytest.mark.parametrize(
    ("header", "wait"),
    [("0.5", 500), ("soon", None), ("-1", None), ("9" * 400, 86_400_000), ("Sun Nov  6 08:49:37 1994", 0)],
)
def test_an_odd_retry_after_gives_a_usable_wait_or_none(header, wait):
    assert retry_after_ms(header) == wait


def test_a_reply_that_never_ends_is_cut(server):
    server.reply("/", body=itertools.repeat(b"x" * 65536))
    assert json.loads(execute(server.url()).result)["cut"] is True


@pytest.mark.parametrize(
    ("charset", "text"), [("iso-8859-1", "é"), ("unknown", "\\xe9"), ("hex", "\\xe9"), ("idna", "\\xe9")]
)
def test_a_text_reply_is_read_in_its_charset(server, charset, text):
    server.reply("/", body=b"\xe9", headers={"Content-Type": f"text/plain; charset={charset}"})
    assert json.loads(execute(server.url()).result) == text


def test_an_error_never_holds_a_secret_header(server):
    server.reply("/", status=401, body="Bad key test/key-1234, test\\/key-1234")
    assert execute(server.url()).message == f"HTTP 401 Unauthorized: Bad key {MASK}, {MASK}"
    outcome = execute(server.url(), headers={"X-Key": "key-1234\r\nX: y"})
    assert outcome.ending is Ending.APPLICATION
    assert "key-1234" not in outcome.message


def test_a_connection_error_is_an_application_failure(server):
    server.down()
    outcome = execute(server.url("/?key=hidden"))
    assert outcome.ending is Ending.APPLICATION
    assert outcome.message == f"Could not connect to 127.0.0.1:{server.port}: Connection refused"
    server.up()
    assert execute(server.url()).ending is Ending.COMPLETED
    assert "QC_ALLOWED_NETWORKS" in execute(server.url(), networks=[]).message


def test_runs_have_no_connection_cap_and_cancelling_aborts_their_requests(server):
    server.reply("/", until=threading.Event())

    async def scenario():
        async with Client(LOOPBACK) as client, asyncio.timeout(30):
            trigger = HttpTrigger(server.url(), "POST", {}, None, client)
            runs = [asyncio.create_task(trigger.execute(Run())) for _ in range(110)]
            await asyncio.to_thread(server.wait_for, 110)
            for run in runs:
                run.cancel()
            while server.in_flight:
                await asyncio.sleep(0.01)
            assert all(run.cancelled() for run in runs)

    uvloop.run(scenario())
    assert server.peak_concurrency == 110
