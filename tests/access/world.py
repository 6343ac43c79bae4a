"""A folder with one of everything in it. Each name and text starts with the folder's own word."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from batches.upkeep.completion import report_batches
from queues.engine import clock
from queues.models import Item, Queue
from queues.models.alert import Alert
from queues.models.delivery import Delivery
from queues.reports.policies import Policy
from queues.upkeep.deliveries import deliver_webhooks
from queues.upkeep.retention import apply_retention
from tests.factories import FolderFactory, MembershipFactory, UserFactory
from tests.fixtures import Api
from tests.queues.upkeep.keeping import run
from tests.recording_server import Reply

ROLES = ("performer", "viewer", "reviewer", "operator", "manager")


class World:
    """`names` holds what a rule's `$placeholders` stand for. Roles are granted one folder further up."""

    def __init__(self, word, driver, advance, server):
        self.word, self.driver, self.server = word, driver, server
        self.users = {role: self._member(role, role) for role in ROLES}
        self.api = Api(self.users["manager"])
        self.names = {"word": word, "url": server.url("/trigger"), "top": f"{word}top"}
        self._catalogue()
        self._archive(advance)
        self._finished_batch()
        self._items()
        self._unfinished_work()
        self._personal_things()
        self.note_versions()

    def __getitem__(self, name):
        return self.names[name]

    def call(self, method, path, body=None, api=None):
        reply = getattr(api or self.api, method)(path, body)
        assert reply.status_code < 300, reply.content
        return reply.json()

    def add(self, name, **fields):
        body = {"content": {"Vendor": f"{self.word}content"}, "reference": f"{self.word}ref{name}", **fields}
        item = self.call("post", f"/queues/{self['queue']}/items", body)
        self.names |= {
            name: item["key"],
            f"{name}_attempt": item["uniqueKey"],
            f"{name}_version": item["version"],
        }

    def note_versions(self):
        queue = Queue.objects.get(code=self["queue"])
        self.names |= {"version": queue.version} | {f"{p.name.lower()}_tag": p.tag(queue) for p in Policy}

    def _member(self, name, role, **fields):
        user = UserFactory(username=f"{self.word}{name}", **fields)
        return MembershipFactory(user=user, role=role, folder=FolderFactory(path=f"{self.word}top")).user

    def _catalogue(self):
        word, names = self.word, self.names
        for name in ("folder", "partner", "vacant"):
            made = self.call("post", "/folders", {"path": f"{word}top/{word}{name}"})
            names |= {name: made["path"], f"{name}_id": made["id"]}
        for name in ("trigger", "unused_trigger"):
            fields = {"url": self["url"], "headers": {"X-Key": f"{word}credential"}, "folder": self["folder"]}
            names[name] = self.call("post", "/triggers", {"name": f"{word}{name}", **fields})["id"]
        for name in ("queue", "paused_queue"):
            fields = {"code": f"{word}{name}code", "description": f"{word}about", "folder": self["folder"]}
            made = self.call("post", "/queues", {"name": f"{word}{name}name", **fields})
            names |= {name: made["code"], f"{name}_id": made["id"], f"{name}_name": made["name"]}
        self.call("post", f"/queues/{self['paused_queue']}/pause", {"reason": f"{word}reason"})
        queue = f"/queues/{self['queue']}"
        self.call("post", f"{queue}/share", {"folder": self["partner"]})
        self.call("put", f"{queue}/rate-limit", {"limit": 1000, "duration": 1000})
        self.call("put", f"{queue}/schedule", {"blackoutDates": ["2000-01-01"]})
        names["secret"] = self.call("get", f"{queue}/webhook-secret")["secret"]
        now, stored = clock.now(), Queue.objects.get(code=self["queue"])
        Alert.objects.create(queue=stored, kind="ready", message=f"{word}alert", began_at=now, fired_at=now)

    def _archive(self, advance):
        advance(days=-31)
        self.add("archived", triggerId=self["trigger"])
        self.driver.complete_all()
        advance(days=31)
        Queue.objects.get(code=self["queue"]).sweeps.all().delete()
        run(apply_retention)
        self.names["archive"] = self.call("get", f"/queues/{self['queue']}/archives")["items"][0]["id"]

    def _batch(self, name, **fields):
        rows = f"Vendor,Amount\n{self.word}row,1\n{self.word}row,2\n"
        body = {"name": f"{self.word}{name}", "csvData": rows, **fields}
        self.names[name] = self.call("post", f"/queues/{self['queue']}/batches", body)["id"]
        return f"/batches/{self[name]}"

    def _finished_batch(self):
        self.server.reply("/webhook", Reply(status=500))
        batch = self._batch("batch", triggerId=self["trigger"], onDoneWebhookUrl=self.server.url("/webhook"))
        self.driver.fail(self.driver.claim(1), f"{self.word}error")
        self.driver.complete_all(f"{self.word}result")
        report_batches()
        deliver_webhooks()
        Delivery.objects.update(next_try_at=None)  # Given up, so that the next world doesn't try it again.
        self.names["webhook"] = self.call("get", f"{batch}/deliveries")["items"][0]["id"]
        self.names["failed_rows"] = self.api.get(f"{batch}/failed.csv").getvalue().decode("utf-8-sig")

    def _items(self):
        word = self.word
        for name in ("failed", "assigned", "verified"):
            self.add(name, triggerId=self["trigger"])
        self.driver.fail_all(f"{word}error")
        reviewer = {"uniqueKeys": [self["assigned_attempt"]], "reviewer": f"{word}reviewer"}
        self.call("post", "/reviews/reviewer", reviewer)
        self.call("post", "/reviews/status", {"uniqueKeys": [self["verified_attempt"]], "status": "Verified"})
        self.call("post", f"/items/{self['failed']}/comments", {"text": f"{word}comment"})
        file = SimpleUploadedFile(f"{word}file.txt", f"{word}log".encode())
        attached = self.api.client.post(f"/api/items/{self['failed']}/attachments", {"file": file})
        self.names["attachment"] = attached.json()["id"]
        self.add("completed", triggerId=self["trigger"])
        self.driver.complete_all(f"{word}result")

    def _unfinished_work(self):
        self.add("running", triggerId=self["trigger"])
        self.driver.claim()
        self.add("claimed")
        self.call("post", f"/queues/{self['queue']}/claim", api=Api(self.users["performer"]))
        self.names["claimed_number"] = Item.objects.get(reference=f"{self.word}refclaimed").pk
        self.add("ready", dueDate="2000-01-01T00:00:00Z")
        self.add("delayed", deferDate="2999-01-01T00:00:00Z", dedupKey=f"{self.word}dedup")
        self.add("child")
        self.add("parent", dependsOn=[self["child"]])
        self._batch("open_batch")
        self.call("post", f"{self._batch('paused_batch')}/pause")
        shelved = self._batch("archived_batch")
        self.call("post", f"{shelved}/stop")
        self.call("post", f"{shelved}/archive")

    def _personal_things(self):
        """The bulk action and the upload are the operator's own."""
        self._member("program", "performer", is_program=True)
        token = {"name": f"{self.word}token", "username": f"{self.word}program"}
        self.names["token"] = self.call("post", "/tokens", token)["id"]
        operator, selection = self.users["operator"], {"kind": "delete", "keys": [self["ready"]]}
        self.names["bulk"] = self.call("post", "/bulk-actions", selection, Api(operator))["id"]
        # The first look at its dependents stores them.
        self.call("get", f"/bulk-actions/{self['bulk']}/dependents", api=Api(operator))
        browser = Client()
        browser.force_login(operator)
        file = SimpleUploadedFile(f"{self.word}upload.csv", f"Vendor\n{self.word}row\n".encode())
        page = browser.post("/batches/new", {"queue": self["queue"], "file": file}, follow=True)
        self.names["upload"] = page.context["upload"].uuid
        self.names["mapped_for"] = page.context["form"].values["mapped_for"]
