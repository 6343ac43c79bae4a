import re
from html import unescape
from urllib.parse import urljoin, urlsplit

import pytest

from queues.models import Trigger
from tests.driver import add_many
from tests.factories import FolderFactory, MembershipFactory, TriggerFactory
from tests.forms import as_shown


def links_on(page, address):
    targets = (urljoin(address, unescape(href)) for href in re.findall(r'<a [^>]*href="([^"#]+)', page.text))
    return [target for target in targets if not target.startswith(("/api/", "/items/export"))]


@pytest.mark.parametrize("role", ["viewer", "reviewer", "operator", "manager"])
def test_no_link_leads_a_member_to_a_refusal(client_as, queue, driver, role):
    add_many(queue, 2)
    driver.fail_all()
    client = client_as(role)
    addresses, paths = ["/"], {"/"}

    for address in addresses:
        page = client.get(address, follow=True)
        assert page.status_code == 200, address
        for target in links_on(page, address) if page["Content-Type"].startswith("text/html") else ():
            if (path := urlsplit(target).path) not in paths:
                paths.add(path)
                addresses.append(target)

    assert {"/stats", "/archives", f"/queues/{queue.code}/schedule"} <= paths


@pytest.mark.parametrize("path", ["/stats", "/alerts", "/archives"])
def test_a_queue_keeps_its_tabs_on_each_of_its_pages(client_as, queue, path):
    page = client_as("viewer").get(path, {"queue": queue.code})

    assert f"/queues/{queue.code}/schedule" in links_on(page, path)


def test_a_trigger_leads_to_a_new_queue_that_uses_it_in_its_folder(client_as, db):
    client = client_as("manager", "Legal")
    MembershipFactory(
        user=client.get("/").context["user"], role="manager", folder=FolderFactory(path="Audit")
    )
    trigger = TriggerFactory(folder=FolderFactory(path="Legal"))
    address = f"/triggers/{trigger.uuid}"

    (link,) = (link for link in links_on(client.get(address), address) if link.startswith("/queues/new"))
    form = as_shown(client.get(link).context["form"])

    assert (form["folder"], form["trigger_id"]) == ("Legal", trigger.public_id)


def test_a_new_trigger_needs_an_answer_to_whether_it_is_safe_to_repeat(client_as, db):
    client = client_as("manager")
    form = as_shown(client.get("/triggers/new").context["form"]) | {
        "name": "Pay",
        "method": "POST",
        "url": "http://127.0.0.1/",
    }

    assert set(client.post("/triggers/new", form).context["form"].errors) == {"repeatable"}
    assert not Trigger.objects.filter(name="Pay").exists()
