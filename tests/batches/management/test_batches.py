import csv
import io

import pytest

from batches.management import waiting
from batches.operations.control import stop_batch
from queues.access.actor import Actor

ROWS = "Id,Amount\nA,1\nB,0\nC,3\n"


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch, queue):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text(ROWS)


def test_waiting_shows_progress_and_ends_with_the_batch(cli, driver, monkeypatch, tmp_path):
    outcomes = iter([driver.complete, driver.fail, driver.complete])
    monkeypatch.setattr(waiting.time, "sleep", lambda seconds: next(outcomes)(driver.claim(1)))
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    answer = cli.run("batches create Invoices rows.csv --reference-column Id --wait --output json")
    batch = answer.json["Data"]
    assert (answer.status, batch["Status"], batch["RunsComplete"], batch["RunsFailed"]) == (
        0,
        "complete",
        2,
        1,
    )
    assert "3/3" in answer.err and "1 failed" in answer.err
    assert (
        cli.data("batches list --folder-path Shared") == [batch] == [cli.data("batches status", batch["Key"])]
    )
    assert [row["Reference"] for row in cli.data("batches results --failed", batch["Key"])] == ["B"]
    cli.data("batches results --file out.csv", batch["Key"])
    written = (tmp_path / "out.csv").read_bytes().decode()
    assert cli.run("batches results --file -", batch["Key"]).out == written
    states = [row["state"] for row in csv.DictReader(io.StringIO(written))]
    assert states == ["completed", "failed", "completed"]


def test_a_wait_fails_when_time_is_up_or_the_batch_is_stopped(cli, driver, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(ROWS.encode())))
    answer = cli.run("batches create Invoices - --timeout 0 --output json")
    key = answer.json["Data"]["Key"]
    assert (answer.status, answer.json["Result"]) == (1, "Failure") and "has not ended" in answer.err
    monkeypatch.setattr(waiting.time, "sleep", lambda seconds: stop_batch(Actor.system(), key))
    answer = cli.run("batches status --wait", key)
    assert (answer.status, answer.err) == (1, f"Error: The batch {key} was stopped.\n")


def test_stopping_cancels_what_has_not_started(cli, driver):
    key = cli.data("batches create Invoices rows.csv")["Key"]
    driver.claim(1)
    stopped = cli.data("batches stop", key)
    assert (stopped["Status"], stopped["RunsCanceled"]) == ("canceled", 2)
    assert "nowhere/out.csv: No such file" in cli.refusal("batches results --file nowhere/out.csv", key)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("create Invoices missing.csv", "missing.csv: No such file or directory."),
        ("create Invoices .", "Is a directory"),
        ("create Bills rows.csv", "no queue named “Bills”"),
        ("create Invoices rows.csv --reference-column Number", "Number"),
        ("create Invoices rows.csv --batch-size 0", "--batch-size: "),
        ("status 7", "no such batch"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_no_batch(cli, line, cause):
    assert cause in cli.refusal(f"batches {line}")
    assert cli.data("batches list") == []
