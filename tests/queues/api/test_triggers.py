from ipaddress import ip_network

import pytest

from queues.models import JournalEntry, Trigger
from tests.driver import add
from tests.factories import FolderFactory, TriggerFactory
from tests.recording_server import RecordingServer

URL = "http://127.0.0.1:9/invoices/{Id}"
KEY = {"Authorization": "Bearer s3cret-key"}


@pytest.fixture
def api(api_as, settings):
    settings.QC_ALLOWED_NETWORKS = [ip_network("127.0.0.0/8")]
    return api_as("manager")


def test_headers_are_stored_encrypted_and_never_told(api):
    created = api.post("/triggers", {"name": "post", "url": URL, "method": "put", "headers": KEY})
    api.patch("/triggers/post", {"headers": {"Authorization": None, "X-Team": "a"}})
    trigger = Trigger.objects.get()

    assert (created.status_code, created.json()["method"]) == (201, "PUT")
    assert (trigger.headers, trigger.version) == (KEY | {"X-Team": "a"}, 2)
    told = [created.content, api.get("/triggers").content, api.get(f"/triggers/{trigger.uuid}").content]
    stored = [trigger.stored_headers, *(entry.stored_details or b"" for entry in JournalEntry.objects.all())]
    assert b"s3cret" not in b"".join(told + stored)


@pytest.mark.parametrize(
    ("url", "kept"),
    [("http://127.0.0.1:9/other", KEY), ("http://127.0.0.2:9/", {}), ("http://127.0.0.1:10/", {})],
)
def test_another_host_drops_the_headers(api, url, kept):
    api.post("/triggers", {"name": "post", "url": URL, "headers": KEY})
    assert api.patch("/triggers/post", {"url": url}).status_code == 200
    assert Trigger.objects.get().headers == kept


def test_a_private_url_is_exempt_only_as_a_superuser_saved_it(api_as, settings):
    settings.QC_ALLOWED_NETWORKS = []
    manager = api_as("manager")
    assert "QC_ALLOWED_NETWORKS" in manager.post("/triggers", {"name": "a", "url": URL}).json()["message"]
    api_as("admin").post("/triggers", {"name": "a", "url": URL})

    assert manager.patch("/triggers/a", {"url": URL, "timeoutMs": 5}).status_code == 200
    assert manager.patch("/triggers/a", {"url": f"{URL}/other"}).status_code == 422
    assert Trigger.objects.get().exempt
    settings.QC_ALLOWED_NETWORKS = [ip_network("127.0.0.0/8")]
    manager.patch("/triggers/a", {"url": f"{URL}/other"})
    assert not Trigger.objects.get().exempt


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("url", url) for url in ("ftp://127.0.0.1/", "http://{Host}/", "http://me:pw@127.0.0.1/", " ")),
        *(("headers", h) for h in ({"A B": "1"}, {"A": "1\r\nB: 2"}, {"Host": "a"}, {"a": "1", "A": "2"})),
        ("headers", {"A": None}),
        ("body", {"amount": "{Amount|money}"}),
        ("method", "TRACE"),
    ],
)
def test_bad_input_names_its_field_and_stores_nothing(api, field, value):
    reply = api.post("/triggers", {"name": "a", "url": URL, field: value})
    assert (reply.status_code, list(reply.json()["details"]["fields"])) == (422, [field])
    assert not Trigger.objects.exists()


def test_a_taken_name_and_a_stale_version_are_refused(api):
    TriggerFactory(name="a", version=2)
    assert api.post("/triggers", {"name": "a", "url": URL}).json()["code"] == "duplicate"
    assert api.patch("/triggers/a", {"version": 1, "name": "b"}).json()["code"] == "stale_version"


def test_only_a_superuser_moves_a_declared_trigger_and_nobody_edits_it(api, api_as):
    TriggerFactory(name="resize", kind="python", url="")
    FolderFactory(path="Shared/Media")
    admin = api_as("admin")

    assert api.patch("/triggers/resize", {"folder": "Shared/Media"}).status_code == 403
    assert admin.patch("/triggers/resize", {"url": URL}).status_code == 409
    assert admin.patch("/triggers/resize", {"folder": "Shared/Media"}).json()["folder"] == "Shared/Media"


def test_only_managers_change_triggers_and_other_folders_see_none(api_as):
    TriggerFactory(name="a")
    stranger = api_as("manager", "Legal")
    for api, status in ((api_as("operator"), 403), (stranger, 404)):
        assert api.post("/triggers", {"name": "b", "url": URL}).status_code == status
        assert api.patch("/triggers/a", {"name": "b"}).status_code == status
    assert stranger.get("/triggers").json()["items"] == []


def test_a_trigger_in_use_stays_and_finished_items_outlive_a_deleted_one(api, api_as, queue, driver):
    trigger, item = queue.trigger, add(queue)
    path = f"/triggers/{trigger.uuid}"
    assert "“Invoices”" in api.delete(path).json()["message"]
    api.patch("/queues/invoices", {"version": 1, "triggerId": None})
    assert "Unfinished items" in api.delete(path).json()["message"]
    driver.complete_all()

    assert api_as("operator").delete(path).status_code == 403
    assert api.delete(path).status_code == 204
    assert api.get(path).status_code == 404
    assert api.get(f"/items/{item.key}").status_code == 200
    assert api.post("/triggers", {"name": trigger.name, "url": URL}).status_code == 201


def test_a_test_shows_the_real_request_and_reply_without_the_secret(api, api_as, settings):
    def send(content):
        return api.post("/triggers/a/test", {"content": content})

    with RecordingServer() as server:
        server.reply("*", status=401, body="s3cret-key is unknown")
        body = {"amount": "{Amount|number}"}
        api.post("/triggers", {"name": "a", "url": server.url("/in/{Id}"), "headers": KEY, "body": body})
        reply = send({"Id": "a b", "Amount": "1.50"})
        assert "“Amount”" in send({"Id": "1", "Amount": "many"}).json()["message"]
        assert api_as("operator").post("/triggers/a/test", {}).status_code == 403
        settings.QC_ALLOWED_NETWORKS = []
        assert "QC_ALLOWED_NETWORKS" in send({"Id": "1", "Amount": "1"}).json()["message"]

    [sent], shown = server.requests, reply.json()
    assert (sent.target, sent.headers["Authorization"]) == ("/in/a%20b", KEY["Authorization"])
    assert shown["request"]["body"] == sent.body.decode() == '{"amount":1.50}'
    assert (shown["reply"]["status"], shown["ending"]) == (401, "application")
    assert b"s3cret" not in reply.content
