from queues.models import Item, JournalEntry
from tests.batches.conftest import numbered
from tests.driver import add, fresh


def test_a_paused_batch_starts_nothing_until_it_is_resumed(api, start, driver):
    batch = start()
    assert [api.post(f"{batch}/pause").json()["paused"] for _ in range(2)] == [True, True]
    assert not driver.claim()

    assert not api.post(f"{batch}/resume").json()["paused"]
    assert len(driver.claim()) == 3
    assert JournalEntry.objects.filter(action="batch.paused").count() == 1


def test_a_trial_runs_the_first_rows_and_holds_the_rest(api, start, driver):
    batch = start(numbered(5), trialRows=2)
    driver.complete_all()
    assert [item.content["Number"] for item in Item.objects.filter(state="completed").order_by("id")] == [
        "0",
        "1",
    ]
    assert [api.get(batch).json()[name] for name in ("status", "onTrial")] == ["running", True]

    api.post(f"{batch}/resume")
    driver.complete_all()
    assert [api.get(batch).json()[name] for name in ("status", "runsComplete")] == ["complete", 5]


def test_archiving_hides_a_batch_and_deleting_stops_it_first(api, queue, start, driver):
    batch, listing = start(), f"/queues/{queue.code}/batches"
    assert [api.post(f"{batch}/archive").json()["archived"] for _ in range(2)] == [True, True]
    assert [len(api.get(listing + query).json()["items"]) for query in ("", "?archived=true")] == [0, 1]
    assert not api.post(f"{batch}/archive", {"archived": False}).json()["archived"]

    assert [api.delete(batch).json()["runsCanceled"] for _ in range(2)] == [3, 3]
    assert api.get(batch).status_code == 404
    assert api.get(f"{listing}?archived=all").json()["items"] == []


def test_a_stop_that_would_strand_a_flow_needs_its_dependents(api, queue, start, driver):
    batch = start()
    parent = add(queue, children=[Item.objects.first()])

    refused = api.post(f"{batch}/stop")
    assert (refused.status_code, refused.json()["details"]["items"]) == (409, [parent.key])
    assert api.post(f"{batch}/stop?withDependents=true").json()["status"] == "canceled"
    assert fresh(parent).state == "canceled"


def test_the_sample_batch_has_a_few_bad_rows(api_as, driver):
    from queues.operations.install import prepare
    from queues.triggers import BusinessError, Run
    from queues.triggers.sample import check_invoice

    prepare()
    assert api_as("operator").post("/batches/sample").json()["runsRequested"] == 40
    refused = []
    for item in Item.objects.order_by("id"):
        try:
            check_invoice(Run(content=item.content))
        except BusinessError:
            refused.append(item.reference)
    assert refused == ["INV-1007", "INV-1013", "INV-1022", "INV-1029", "INV-1035"]


def test_django_admin_shows_batches_and_stops_them_through_the_operation(api, client_as, start, driver):
    from batches.models import Batch

    batch, admin, pk = start(name="March"), client_as("admin"), Batch.objects.get().pk
    assert b"3 requested" in admin.get(f"/admin/batches/batch/{pk}/change/").content
    listing = admin.post("/admin/batches/batch/", {"action": "stop", "_selected_action": pk}, follow=True)

    assert b"March" in listing.content
    assert api.get(batch).json()["runsCanceled"] == 3
