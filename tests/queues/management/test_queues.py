import getpass

import pytest

from queues.models import JournalEntry, Queue
from tests.driver import add, add_many
from tests.factories import FolderFactory, QueueFactory


def test_a_queue_gets_every_setting_and_an_update_changes_only_those_given(cli):
    finance = cli.data("folders create Finance")
    made = cli.data(
        f"queues create Invoices --folder-key {finance['Key']} --max-retries 3 --enforce-unique-reference "
        "--encrypted --retention-action Delete --retention-period 7 --stale-retention-action None "
        "--stale-retention-period 9"
    )
    wanted = {
        **{"Name": "Invoices", "FolderPath": "Finance", "MaxRetries": 3, "AutoRetry": True},
        **{"EnforceUniqueReference": True, "Encrypted": True, "RetentionAction": "Delete"},
        **{"RetentionPeriod": 7, "StaleRetentionAction": "None", "StaleRetentionPeriod": 9},
    }
    assert made.items() >= wanted.items()
    cli.data("queues update --max-retries 0 --no-auto-retry", made["Key"])
    assert cli.data("queues get", made["Key"]) == made | {"MaxRetries": 0, "AutoRetry": False}
    assert cli.data("queues get invoices --all-fields")["retentionDays"] == 7
    assert {entry.actor for entry in JournalEntry.objects.all()} == {f"{getpass.getuser()} (command line)"}


def test_a_list_is_narrowed_and_paged(cli):
    for name in ("Bills C", "Bills A", "Bills B", "Other"):
        QueueFactory(name=name)
    QueueFactory(name="Bills D", folder=FolderFactory(path="Finance"))
    first = cli.reply("queues list --folder-path Shared --name bills --limit 2")
    assert [row["Name"] for row in first["Data"]] == ["Bills A", "Bills B"]
    assert first["Pagination"] == {"Returned": 2, "Limit": 2, "Offset": 0, "HasMore": True}
    last = cli.reply("queues list --folder-path Shared --name bills --limit 2 --offset 2")
    assert last["Pagination"] == {"Returned": 1, "Limit": 2, "Offset": 2, "HasMore": False}
    assert "--offset 4" in cli.run("queues list --limit 4").err


def test_sharing_adds_a_folder_and_unsharing_removes_it(cli, queue):
    FolderFactory(path="Production")
    cli.data("queues share invoices --folder-path Production")
    assert [row["Path"] for row in cli.data("queues get-folders invoices")] == ["Shared", "Production"]
    assert len(cli.data("queues list --folder-path Production")) == 1
    cli.data("queues unshare invoices --folder-path Production")
    assert cli.data("queues list --folder-path Production") == []


def test_a_queue_with_items_is_deleted_only_by_force_or_by_moving_them(cli, queue, driver):
    add(queue)
    other = QueueFactory(name="Other")
    assert "--yes" in cli.refusal("queues delete invoices")
    assert "--force" in cli.refusal("queues delete invoices --yes")
    cli.data("queues delete invoices --yes --move-to other")
    assert other.items.count() == 1
    cli.data("queues delete other --force")
    assert not Queue.objects.filter(deleted_at=None).exists()


def test_stats_cover_all_time_unless_a_period_is_given(cli, queue, driver, advance):
    QueueFactory(name="Other")
    add_many(queue, 4)
    driver.complete(driver.claim(2))
    driver.fail(driver.claim(1))
    advance(days=3)
    invoices, other = cli.data("queues get-stats --folder-path Shared")
    assert [invoices[name] for name in ("Successful", "BusinessExceptions", "Pending")] == [2, 1, 1]
    assert other["Total"] == 0
    assert [row["Total"] for row in cli.data("queues get-stats --key", queue.uuid)] == [3]
    period = "--from 2020-04-01T00:00:00Z --to 2020-04-30T23:59:59Z"
    assert [row["Total"] for row in cli.data(f"queues get-stats --name voice {period}")] == [0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("queues create A --max-retries 51", "--max-retries: Input should be less than or equal to 50."),
        ("queues create A --retention-period 0", "--retention-period: "),
        ("queues create A --max-retries many", "'many' is not a valid int"),
        ("queues create A --retention-action Burn", "--retention-action"),
        ("queues create A --folder-path Nowhere", "There is no folder “Nowhere”."),
        ("queues create A --folder-path ''", "There is no folder “”."),
        ("queues create Invoices", "already has a queue named"),
        ("queues create", "Missing argument"),
        ("queues make", "No such command"),
        ("queues list --colour", "No such option"),
        ("queues list --limit 0", "--limit"),
        ("queues update invoices", "Give a setting"),
        ("queues get \x1b[2J", "There is no queue “\\x1b[2J”."),
        ("queues share invoices", "--folder-path"),
        ("queues get-stats --from yesterday", "--from: "),
        ("folders delete Shared --yes", "can't be deleted"),
    ],
)
def test_a_failure_is_one_message_that_names_its_cause(cli, queue, line, cause):
    assert cause in cli.refusal(line)
