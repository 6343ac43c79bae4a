from batches.upkeep.completion import report_batches
from queues.engine import edits, locked
from queues.models import Item
from queues.upkeep.deliveries import deliver_webhooks
from tests.batches.conftest import numbered
from tests.factories import TriggerFactory
from tests.queues.upkeep.keeping import change


def webhooks(server):
    report_batches()
    deliver_webhooks()
    return [(request.json["type"], request.json["data"]) for request in server.received()]


def test_the_last_success_reported_twice_gives_one_completion(api, start, driver, server):
    batch = start(onDoneWebhookUrl=server.url(), onDoneTriggerId=TriggerFactory(name="tell").name)
    *others, last = driver.claim()
    driver.fail(others[:1], kind="timeout")
    driver.fail(others[1:])
    assert webhooks(server) == []

    for _ in range(2):
        driver.complete([last])
        report_batches()

    final = api.get(batch).json()
    assert [final[name] for name in ("runsComplete", "runsFailed", "runsTimeout")] == [1, 1, 1]
    assert webhooks(server) == [("batch.completed", final)]
    assert Item.objects.get(trigger__name="tell").content == final


def test_a_batch_stopped_before_it_starts_closes_once_as_canceled(api, start, driver, server):
    batch = start(onDoneWebhookUrl=server.url(), onDoneTriggerId=TriggerFactory(name="tell").name)
    for _ in range(2):
        stopped = api.post(f"{batch}/stop").json()
        assert webhooks(server) == [("batch.canceled", stopped)]

    assert (stopped["status"], stopped["runsCanceled"]) == ("canceled", 3)
    assert not driver.claim()


def test_a_stopped_batch_reports_once_its_last_running_item_ends(api, start, driver, server):
    batch = start(onDoneWebhookUrl=server.url())
    running = driver.claim(1)
    api.post(f"{batch}/stop")
    assert webhooks(server) == []

    driver.complete(running)
    assert [(kind, data["runsComplete"]) for kind, data in webhooks(server)] == [("batch.canceled", 1)]


def test_retrying_300_rows_one_by_one_gives_one_completion_and_one_update(
    queue, start, driver, server, advance
):
    start(numbered(300), onDoneWebhookUrl=server.url(), onDoneTriggerId=TriggerFactory(name="tell").name)
    driver.fail_all()
    for pk in list(Item.objects.values_list("id", flat=True)):
        with locked(queue) as ledger:
            edits.retry(ledger, ledger.load(Item.objects.filter(pk=pk), "stored_error"))
        driver.complete(driver.claim())
        if pk % 10 == 0:
            report_batches()
    report_batches()
    advance(seconds=6)

    seen = {kind: [] for kind in ("batch.completed", "batch.updated")}
    for kind, data in webhooks(server):
        seen[kind].append(data["runsFailed"])
    assert (seen["batch.completed"], min(seen["batch.updated"])) == ([300], 0)
    assert len(seen["batch.updated"]) < 5
    assert Item.objects.filter(trigger__name="tell").count() == 1


def test_each_try_is_listed_and_a_delivery_can_be_sent_again(api, start, driver, server):
    batch = start(onDoneWebhookUrl=server.url("/hook/secret"))
    server.reply("*", status=503)
    driver.complete_all()
    webhooks(server)
    [delivery] = api.get(f"{batch}/deliveries").json()["items"]
    assert (delivery["status"], "secret" in str(delivery)) == ("retrying", False)

    server.reply("*", status=204)
    api.post(f"{batch}/deliveries/{delivery['id']}/redeliver")
    webhooks(server)

    [delivery] = api.get(f"{batch}/deliveries").json()["items"]
    assert [tried["statusCode"] for tried in delivery["tries"]] == [503, 204]
    assert {request.headers["webhook-id"] for request in server.received()} == {delivery["id"]}


def test_stopping_the_retries_of_a_finished_batch_leaves_its_completion_as_it_was(
    api, start, driver, server, advance
):
    batch = start(onDoneWebhookUrl=server.url())
    driver.fail_all()
    change(Item.objects.all(), edits.retry)
    assert api.post(f"{batch}/stop").json()["runsCanceled"] == 3
    assert not driver.claim()
    report_batches()
    advance(seconds=6)

    assert sorted((kind, data["status"]) for kind, data in webhooks(server)) == [
        ("batch.completed", "complete"),
        ("batch.updated", "canceled"),
    ]
