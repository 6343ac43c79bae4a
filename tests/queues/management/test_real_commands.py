import json

from tests.harness import wait_until


def test_an_item_that_a_command_adds_is_run_by_the_server(stack):
    stack.api.post("/queues", {"name": "Scripted", "triggerId": "echo"})
    options = ["--specific-content", "-", "--folder-path", "Shared", "--output", "json"]
    done = stack.run("queue-items", "add", "Scripted", *options, input='{"Sum": 15}')
    reply = json.loads(done.stdout)
    assert (reply["Result"], done.stderr) == ("Success", "")
    assert wait_until(lambda: stack.api.get(f"/items/{reply['Data']['Key']}")["result"]) == {"Sum": 15}


def test_a_process_fails_in_one_line_and_loads_no_pages(make_stack):
    stack = make_stack(empty=True)
    misused = stack.run("queues", "get", "--output", "json", check=False)
    assert (misused.returncode, misused.stdout, misused.stderr.count("\n")) == (2, "", 1)
    stack.env["PYTHONPROFILEIMPORTTIME"] = "1"
    early = stack.run("folders", "list", check=False)
    *imports, message = early.stderr.splitlines()
    assert (early.returncode, message.endswith("Run `queue-control setup`.")) == (1, True)
    assert all(line.startswith("import time:") for line in imports)
    assert "queues.models" in early.stderr and "config.api" not in early.stderr
