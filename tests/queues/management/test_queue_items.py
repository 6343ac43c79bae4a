import io
import json

import pytest

from queues.models import Item
from queues.models.discussion import Attachment
from tests.driver import add, add_many, fresh
from tests.factories import FolderFactory, QueueFactory

HERE = "--folder-path Shared"


def listed(cli, options, field="UniqueKey"):
    return [row[field] for row in cli.data(f"queue-items list {options}")]


def test_an_item_is_added_changed_and_deleted(cli, queue, driver):
    content = {"Amount": 1500.5, "Vendor": "Müller"}
    added = cli.data(
        f"queue-items add Invoices {HERE} --priority High --reference I-1 --defer-date 2040-04-23T09:00:00Z "
        "--due-date 2040-04-25T19:00:00+02:00 --specific-content",
        json.dumps(content, ensure_ascii=False),
    )
    wanted = {"SpecificContent": content, "Status": "New", "DueDate": "2040-04-25T17:00:00Z"}
    assert added.items() >= wanted.items()
    key = added["UniqueKey"]
    assert cli.data(f"queue-items update {key} {HERE} --priority Low") == added | {"Priority": "Low"}
    raw = cli.data(f"queue-items get {key} {HERE} --all-fields")
    assert (raw["key"], raw["uniqueKey"]) == (added["Key"], key)
    assert "--yes" in cli.refusal(f"queue-items delete {key} {HERE}")
    assert cli.data(f"queue-items delete {key} {HERE} --yes")["Status"] == "Deleted"
    assert listed(cli, f"{HERE} --status Deleted") == [key]


@pytest.mark.parametrize(
    ("option", "kept"),
    [("", 2), ("--commit-type StopOnFirstFailure", 1), ("--commit-type AllOrNothing", 0)],
)
def test_a_bulk_add_follows_its_commit_type_and_fails_on_a_refusal(cli, queue, monkeypatch, option, kept):
    entries = [{"specificContent": {"n": value}} for value in (1, [2], 3)]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(entries).encode())))
    answer = cli.run(f"queue-items bulk-add Invoices {HERE} --queue-items - {option} --output json")
    assert (answer.status, answer.json["Result"], Item.objects.count()) == (1, "Failure", kept)
    assert [failed["Ordinal"] for failed in answer.json["Data"]["FailedItems"]] == [1]
    assert sorted(answer.json["Data"]["Keys"]) == sorted(listed(cli, HERE, "Key"))
    assert f"Added {kept} of 3" in answer.err and "holds an object or a list" in answer.err


def test_lists_go_by_folder_queue_and_status(cli, queue, driver):
    twin = QueueFactory(name="Invoices", code="twin", folder=FolderFactory(path="Finance"))
    failed = add(queue).unique_key
    driver.fail_all()
    there, here, other = (add(q).unique_key for q in (twin, queue, QueueFactory(name="Invoices 2")))
    assert listed(cli, HERE) == [other, here, failed]
    assert listed(cli, f"{HERE} --queue-name Invoices --status New") == [here]
    assert listed(cli, "--all-folders --status Failed") == [failed]
    assert listed(cli, f"--all-folders --queue-definition-key {twin.uuid}") == [there]
    page = cli.reply("queue-items list --all-folders --queue-name Invoices --limit 1 --offset 1")
    assert (page["Data"][0]["UniqueKey"], page["Pagination"]["HasMore"]) == (there, True)
    for verb in ("get", "get-history", "has-video", "delete --yes", "delete-bulk --yes", "unset-reviewer"):
        assert "in the folder Shared" in cli.refusal(f"queue-items {verb} {there} {HERE}")


def test_each_attempt_keeps_its_own_key_status_and_error(cli, queue, driver, member):
    item = add(queue, {"n": 1})
    first = item.unique_key
    driver.fail_all("No amount")
    reviewer = member("reviewer", username="reviewer-a")
    assert cli.data(f"queue-items get-reviewers {HERE}")[0]["Key"] == str(reviewer.pk)
    assert "set-reviewer" in cli.refusal(f"queue-items set-review-status InReview {first} {HERE}")
    cli.data(f"queue-items set-reviewer {first} {HERE} --user-key {reviewer.pk}")
    assert listed(cli, HERE, "ReviewStatus") == ["InReview"]
    cli.data(f"queue-items unset-reviewer {first} {HERE}")
    assert listed(cli, HERE, "Reviewer") == [None]
    cli.data(f"queue-items set-review-status Retried {first} {HERE}")
    driver.complete_all({"posted": True})
    then = cli.data(f"queue-items get {first} {HERE}")
    told = [then[name] for name in ("Status", "ExceptionType", "ExceptionReason", "Output")]
    assert told == ["Retried", "BusinessException", "No amount", None]
    assert cli.data(f"queue-items list {HERE} --status Retried") == [then]
    last = cli.data(f"queue-items get-last-retry {item.key} {HERE}")
    assert (last["Status"], last["RetryNumber"], last["Output"]) == ("Successful", 1, {"posted": True})
    history = f"queue-items get-history {first} {HERE}"
    assert [row["UniqueKey"] for row in cli.data(history)] == [last["UniqueKey"], first]
    assert [row["UniqueKey"] for row in cli.data(f"{history} --offset 1")] == [first]
    assert cli.data(f"{history} --offset 9") == []
    assert last["UniqueKey"] in cli.refusal(f"queue-items delete {first} {HERE} --yes")


def test_a_bulk_delete_says_what_it_left(cli, queue, driver):
    keys = [item.unique_key for item in add_many(queue, 4)]
    driver.claim(1)
    assert cli.data(f"queue-items delete-bulk {HERE} --yes", *keys[2:])["Deleted"] == 2
    answer = cli.run(f"queue-items delete-bulk {HERE} --yes", *keys[:2])
    assert answer.status == 1 and "Deleted 1 of 2." in answer.err
    assert listed(cli, HERE, "Status") == ["Deleted"] * 3 + ["InProgress"]


def test_has_video_looks_at_the_attachments(cli, queue):
    item = add(queue)
    line = f"queue-items has-video {item.unique_key} {HERE}"
    assert cli.data(line)["HasVideo"] is False
    Attachment.objects.create(
        item=item, attempt=1, media_type="video/mp4", size=1, sealed=False, at=item.created_at
    )
    assert cli.data(line)["HasVideo"] is True


def test_tables_show_users_text_as_text(cli, queue, driver):
    item = add(queue, {"note": "\x9b2J"}, reference="[bold]A[/] :smile:")
    driver.fail_all("\x1b]0;title\x07one\ntwo\u202e")
    for verb in ("list", f"get {fresh(item).unique_key}", "list --all-fields"):
        out = cli.run(f"queue-items {verb} {HERE}").out
        assert "[bold]A[/] :smile:" in out and item.key in out
        assert all(line.isprintable() for line in out.split("\n"))
    assert r"\x1b]0;title\x07one\ntwo\u202e" in cli.run(f"queue-items list {HERE}").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"add Invoices {HERE} --specific-content {{", "--specific-content isn't valid JSON"),
        (f"add Invoices {HERE} --specific-content []", "--specific-content: "),
        (f"add Invoices {HERE} --specific-content '{{\"a\": {{}}}}'", "holds an object or a list"),
        (f"add Invoices {HERE} --specific-content '{{\"a\": NaN}}'", "NaN"),
        (f'add Invoices {HERE} --specific-content \'{{"a": "\udcff"}}\'', "isn't valid JSON"),
        (f"add Invoices {HERE} --specific-content {{}} --due-date soon", "--due-date: "),
        (f"add Invoices {HERE} --specific-content {{}} --reference {'r' * 129}", "--reference: "),
        (f"add Invoices {HERE}", "--specific-content"),
        (f"add Invoice {HERE} --specific-content {{}}", "no queue named “Invoice”"),
        ("add Invoices --specific-content {}", "--folder-path"),
        (f"bulk-add Invoices {HERE} --queue-items {{}}", "--queue-items: "),
        ("list", "--all-folders"),
        (f"list {HERE} --status Done", "Successful"),
        (f"get 7 {HERE}", "There is no item “7”."),
        (f"set-review-status 7 Retried {HERE}", "InReview"),
    ],
)
def test_bad_input_is_refused_in_one_message_and_adds_nothing(cli, queue, line, cause):
    assert cause in cli.refusal(f"queue-items {line}")
    assert not Item.objects.exists()


def test_an_invoice_is_dispatched_fails_and_is_retried_by_a_reviewer(cli, api_as):
    robot, reviewer = api_as("performer", "Scripted"), api_as("reviewer", "Scripted").user

    def data(line):
        return cli.data(f"{line} --folder-path Scripted")

    def claim():
        return robot.post(f"/queues/{queue['Key']}/claim").json()["items"][0]

    queue = data("queues create Bills --max-retries 3 --auto-retry --enforce-unique-reference")
    added = data("""queue-items add Bills --specific-content '{"Sum": 15}' --reference B-1 --priority High""")
    robot.post(f"/attempts/{claim()['uniqueKey']}/fail", {"kind": "business", "message": "No vendor"})
    (failed,) = data("queue-items list --queue-name Bills --status Failed")
    key = failed["UniqueKey"]
    assert [row["ExceptionReason"] for row in data(f"queue-items get-history {key}")] == ["No vendor"]
    assert data(f"queue-items set-reviewer {key} --user-key {reviewer.pk}")["Count"] == 1
    data(f"queue-items set-review-status Retried {key}")
    again = claim()
    assert (again["key"], again["attempt"]) == (added["Key"], 2)
