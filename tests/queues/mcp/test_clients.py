"""The official client against the running product."""

import asyncio
import json

from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth
from standardwebhooks import Webhook

from tests.examples import examples, run_python
from tests.recording_server import RecordingServer

CSV = "Invoice,Amount\nA-1,10\nA-2,20\nA-3,30\n"
USUAL_URL = "http://127.0.0.1:8000"


def configured(number):
    return json.loads(examples("mcp.md", "json")[number])["mcpServers"]["queue-control"]


class Agent:
    def __init__(self, client):
        self.client, self.called = client, set()

    async def __call__(self, tool, **arguments):
        self.called.add(name := f"queue-management_{tool}")
        reply = await self.client.call_tool(name, arguments)
        assert not reply.is_error, reply.content[0].text
        assert json.loads(reply.content[0].text) == reply.structured_content
        return reply.structured_content


def test_an_agent_calls_every_tool_and_runs_a_batch_from_csv_to_webhook(stack):
    async def session(receiver):
        url = configured(0)["url"].replace(USUAL_URL, stack.url)
        async with Client(url, auth=BearerAuth(stack.token)) as client:
            call = Agent(client)
            created = await call("create_queue", name="Agent's invoices", concurrencyLimit=2)
            queue = {"queueId": created["id"]}
            assert created in (await call("list_queues"))["queues"]
            updated = await call("update_queue", **queue, priority=1, version=created["version"])
            assert await call("get_queue", **queue) == updated
            assert (updated["priority"], updated["concurrencyLimit"]) == (1, 2)
            assert "echo" in [trigger["id"] for trigger in (await call("list_triggers"))["triggers"]]

            assert (await call("pause_queue", **queue))["status"] == "paused"
            unwanted = await call("create_batch", **queue, triggerId="echo", csvData=CSV, batchSize=2)
            assert (await call("explain_queue", **queue))["why"]["cause"]
            assert (await call("get_queue_stats", **queue))["pending"] == 2
            stopped = await call("stop_batch", **queue, batchId=unwanted["id"])
            assert (stopped["status"], stopped["runsCanceled"]) == ("canceled", 2)
            assert (await call("delete_batch", **queue, batchId=unwanted["id"]))["deleted"]
            assert (await call("start_queue", **queue))["status"] == "waiting"

            receiver.reply("/rows.csv", body=CSV)
            hook = {"onDoneWebhookUrl": receiver.url("/done")}
            batch = await call("create_batch", **queue, **hook, triggerId="echo", csvData=CSV, batchSize=0)
            await asyncio.to_thread(receiver.wait_for, 1, "/done")
            [delivery] = receiver.received("/done")
            secret = stack.api.get(f"/queues/{created['id']}/webhook-secret")["secret"]
            event = Webhook(secret).verify(delivery.body, dict(delivery.headers))
            assert (event["type"], event["data"]["id"]) == ("batch.completed", batch["id"])
            status = await call("get_batch_status", **queue, batchId=batch["id"])
            assert (status["status"], status["runsRequested"], status["runsComplete"]) == ("complete", 3, 3)
            runs = (await call("get_queue_runs", **queue, status="COMPLETE"))["runs"]
            assert [run["result"]["Invoice"] for run in runs] == ["A-3", "A-2", "A-1"]

            await call("create_batch", **queue, **hook, triggerId="reject", csvUrl=receiver.url("/rows.csv"))
            await asyncio.to_thread(receiver.wait_for, 2, "/done")
            [cause] = (await call("list_failures", **queue))["causes"]
            assert (cause["status"], cause["message"], cause["count"]) == ("FAILED", "Rejected", 3)
            stats = await call("get_queue_stats", **queue)
            assert (stats["successful"], stats["failed"], stats["pending"]) == (3, 3, 0)

            await call("archive_batch", **queue, batchId=batch["id"], archived=True)
            listed = await call("list_batches", **queue)
            assert [one["runsFailed"] for one in listed["batches"]] == [3]
            assert [one["id"] for one in listed["archivedBatches"]] == [batch["id"]]
            assert (await call("delete_queue", **queue))["deleted"]
            assert (await client.call_tool("queue-management_get_queue", queue)).is_error
            assert call.called == {tool.name for tool in (await client.list_tools()).tools}

    with RecordingServer() as receiver:
        asyncio.run(session(receiver))


def test_the_manuals_script_runs_a_batch(stack, tmp_path):
    [script] = examples("mcp.md", "python")
    script = script.replace(USUAL_URL, stack.url)
    assert run_python(script, tmp_path, TOKEN=stack.token) == "2 of 2\n"


def test_the_manuals_stdio_server_works_as_the_named_user(stack):
    command, *arguments = map(str, [*stack.executable, *configured(1)["args"]])

    async def session():
        server = StdioServerParameters(command=command, args=arguments, env=stack.env, cwd=stack.folder)
        async with Client(server, mode="legacy") as client:
            return await Agent(client)("create_queue", name="Over stdio", concurrencyLimit=1)

    queue = stack.api.get(f"/queues/{asyncio.run(session())['id']}")
    assert (queue["name"], queue["creator"]) == ("Over stdio", "admin")
