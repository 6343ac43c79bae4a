import json
import shlex

from tests.harness import wait_until


def test_an_invoice_is_dispatched_fails_and_is_retried_by_a_reviewer(stack):
    def data(line):
        done = stack.run(*shlex.split(line), "--folder-path", "Scripted", "--output", "json")
        reply = json.loads(done.stdout)
        assert (reply["Result"], done.stderr) == ("Success", "")
        return reply["Data"]

    stack.run("folders", "create", "Scripted")
    queue = data("queues create Bills --max-retries 3 --auto-retry --enforce-unique-reference")
    added = data("""queue-items add Bills --specific-content '{"Sum": 15}' --reference B-1 --priority High""")

    def claim():
        return wait_until(lambda: stack.api.post(f"/queues/{queue['Key']}/claim", {})["items"])[0]

    stack.api.post(f"/attempts/{claim()['uniqueKey']}/fail", {"kind": "business", "message": "No vendor"})
    (failed,) = data("queue-items list --queue-name Bills --status Failed")
    key = failed["UniqueKey"]
    assert [row["ExceptionReason"] for row in data(f"queue-items get-history {key}")] == ["No vendor"]
    reviewer = stack.api.get("/reviews/reviewers")["items"][0]
    assert data(f"queue-items set-reviewer {key} --user-key {reviewer['id']}")["Count"] == 1
    data(f"queue-items set-review-status Retried {key}")
    again = claim()
    assert (again["key"], again["attempt"]) == (added["Key"], 2)
    stack.api.post(f"/attempts/{again['uniqueKey']}/complete", {})


def test_a_process_fails_in_one_line_and_loads_no_pages(make_stack):
    stack = make_stack()
    misused = stack.run("queues", "get", "--output", "json", check=False)
    assert (misused.returncode, misused.stdout, misused.stderr.count("\n")) == (2, "", 1)
    stack.env["PYTHONPROFILEIMPORTTIME"] = "1"
    early = stack.run("folders", "list", check=False)
    *imports, message = early.stderr.splitlines()
    assert (early.returncode, message.endswith("Run `queue-control setup`.")) == (1, True)
    assert all(line.startswith("import time:") for line in imports)
    assert "queues.models" in early.stderr and "config.api" not in early.stderr
