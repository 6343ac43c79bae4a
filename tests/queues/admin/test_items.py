from queues.models import Item
from tests.driver import add, add_many

LIST = "/admin/queues/item/"


def test_items_are_found_by_key_reference_and_filter(client_as, queue, driver):
    failed = add(queue, {"a": "<b>"}, reference="INV-1")
    driver.fail_all()
    add_many(queue, 3)
    client = client_as("admin")
    for query in (f"q={failed.key}", "q=INV-1", "state=failed&queue=invoices", "failureKind=business"):
        assert list(client.get(f"{LIST}?{query}").context["cl"].result_list) == [failed]
    assert "&lt;b&gt;" in client.get(f"{LIST}{failed.pk}/change/").text
    assert client.post(f"{LIST}{failed.pk}/change/").status_code == 403


def test_a_list_counts_only_a_few_pages_past_the_one_shown(client_as, queue):
    oldest = add_many(queue, 410)[0]
    client = client_as("admin")
    assert "The first 300" in client.get(LIST).text
    last = client.get(f"{LIST}?p=9").context["cl"]
    assert (last.result_count, list(last.result_list)[-1]) == (410, oldest)


def test_an_action_waits_for_its_confirmation(client_as, queue, driver):
    item, _ = add_many(queue, 2)
    client = client_as("admin")
    page = client.post(LIST, {"action": "delete", "_selected_action": [item.pk]}, follow=True)
    assert not Item.objects.filter(state="canceled").exists()
    client.post(f"{page.context['path']}/confirm", {"total": 1})
    assert list(Item.objects.filter(state="canceled")) == [item]
