import json
import os
import re
import shlex
import subprocess
import sys
from string import Template

from batches.models import Batch
from queues.models import Item, Queue
from tests.examples import examples, run_python
from tests.harness import wait_until
from tests.harness.process import Process
from tests.harness.programs import find_program
from tests.harness.servers import Redis
from tests.recording_server import RecordingServer


def test_the_examples_of_the_command_line_page_run(cli, driver, member, api_as, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "invoices.csv").write_text("InvoiceId,Amount\nINV-8,1\nINV-9,2\n")
    names = {"USER_KEY": member("admin").pk}
    for block in examples("cli.md", "sh"):
        if "$UNIQUE_KEY" in block and "KEY" not in names:
            performer = api_as("performer", "Finance")
            (item,) = performer.post("/queues/invoices/claim", {}).json()["items"]
            performer.post(f"/attempts/{item['uniqueKey']}/fail", {"kind": "business", "message": "No"})
            names |= {"KEY": item["key"], "UNIQUE_KEY": item["uniqueKey"]}
        if "$BATCH" in block:
            names["BATCH"] = Batch.objects.get().uuid
            assert Item.objects.get(reference="INV-1").attempt == 2
        for line in block.replace("\\\n", "").split("queue-control ")[1:]:
            answer = cli.run(Template(line).substitute(names))
            assert (answer.status, answer.err) == (0, ""), line
    assert (tmp_path / "results.xlsx").read_bytes().startswith(b"PK")
    assert not Queue.objects.filter(deleted_at=None).exists()
    (shown,) = map(json.loads, examples("cli.md", "json"))
    real = cli.reply("folders list")
    assert [list(part) for part in (shown, shown["Data"][0], shown["Pagination"])] == [
        list(part) for part in (real, real["Data"][0], real["Pagination"])
    ]


def test_a_celery_task_a_script_and_an_endpoint_connect_as_their_page_says(make_stack, tmp_path):
    find_program("curl", package="curl")
    for source in examples("connecting.md", "python"):
        name = re.match(r"# /srv/triggers/(\S+)", source)[1]
        (tmp_path / name).write_text(source.replace("/srv/triggers", str(tmp_path)))
    start, *blocks = examples("connecting.md", "sh")
    settings = dict(re.findall(r"(QC_\w+)=(\S+)", start.replace("/srv/triggers", str(tmp_path))))
    with Redis() as redis, RecordingServer() as shop:
        stack = make_stack(empty=True, env=settings | {"BILLING_REDIS_URL": redis.url()})
        celery = [sys.executable, "-m", "celery", "--app", "billing", "worker", "--pool", "solo"]
        stack.processes.append(
            Process(celery, log_file=tmp_path / "billing.log", env=stack.env, cwd=tmp_path)
        )
        stack.serve()
        (stack.folder / "orders.csv").write_text("Order,Amount\n7,12\n")
        script = "\n".join(blocks).replace("http://127.0.0.1:8000", stack.url)
        script = script.replace("https://shop.example.com/", shop.url())
        script = script.replace("queue-control ", f"{shlex.join(map(os.fspath, stack.executable))} ")
        env = stack.env | {"TOKEN": stack.token}
        subprocess.run(["sh", "-ec", script], env=env, cwd=stack.folder, check=True, timeout=240)
        (order,) = shop.requests
        assert (order.path, order.json["Amount"], order.headers["X-Api-Key"]) == ("/orders/7", "12", "k-1")

        def outcomes(queue):
            items = stack.api.get(f"/queues/{queue}/items")["items"]
            ended = all(item["state"] in ("completed", "failed") for item in items)
            return ended and [item["error"] or item["result"] for item in reversed(items)]

        stack.api.post("/queues/charges/items", {"content": {"invoice": "INV-2", "amount": 0}})
        sent = [
            {"content": {"invoice": f"R-{n}", "amount": 1}, "triggerId": "charge-there"} for n in range(20)
        ]
        stack.api.post("/queues/charges/items/bulk", {"items": sent})
        stack.api.post("/queues/texts/items", {"content": {"text": ""}})
        assert wait_until(lambda: outcomes("charges")) == [
            {"charged": "INV-1"},
            {"kind": "business", "message": "INV-2 has no amount"},
            *({"charged": f"R-{n}"} for n in range(20)),
        ]
        counted, rejected = wait_until(lambda: outcomes("texts"))
        assert (counted, rejected["kind"]) == ({"words": 3}, "business")
        assert "queues." not in (tmp_path / "billing.log").read_text()


def test_an_item_is_added_and_performed_as_the_pages_on_rest_say(stack, tmp_path):
    find_program("curl", package="curl")
    queue = stack.api.post("/queues", {"name": "From the manual"})["code"]

    def example(page, language):
        (source,) = examples(page, language)
        return source.replace("http://127.0.0.1:8000", stack.url).replace("/default/", f"/{queue}/")

    command = shlex.join(map(os.fspath, stack.executable))
    script = example("api.md", "sh").replace("queue-control ", f"{command} ")
    subprocess.run(["sh", "-ec", script], env=stack.env, cwd=stack.folder, check=True, timeout=120)
    stack.api.post(f"/queues/{queue}/items", {"content": {}})
    run_python(example("performers.md", "python"), tmp_path, TOKEN=stack.token)
    items = stack.api.get(f"/queues/{queue}/items")["items"]
    assert [(item["state"], item["result"]) for item in items] == [
        ("failed", None),
        ("completed", {"Posted": 120}),
    ]
