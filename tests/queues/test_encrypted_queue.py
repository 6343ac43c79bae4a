"""A marker goes through every path of an encrypted queue, and must be stored nowhere."""

import gzip
import subprocess
from base64 import b64encode

from tests.harness import wait_until
from tests.harness.programs import find_program

MARKER, CONTROL = "zqMarkerOfSecretsqz", "zqMarkerInTheOpenqz"
FAILING = {"secret": MARKER, "fail": True}
EXPIRE_ALL = "from queues.models import Queue; Queue.objects.filter(encrypted=True).update(retention_days=0)"


def files_with(stack, marker):
    """In the data folder, the logs and the temporary folder: plain, gzipped, in hex or in base64."""
    plain = marker.encode()
    forms = [plain, plain.hex().encode(), *(b64encode(plain[shift:])[:16] for shift in range(3))]
    found = []
    for path in stack.folder.rglob("*"):
        try:
            data = path.read_bytes() if path.is_file() else b""
        except FileNotFoundError:
            continue
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        if any(form in data for form in forms):
            found.append(str(path.relative_to(stack.folder)))
    return found


def settled(api, item, state):
    wait_until(lambda: api.get(f"/items/{item['key']}")["state"] == state)
    return api.get(f"/items/{item['key']}")


def runs_and_reviews(api):
    def add(content, **fields):
        return api.post("/queues/secret/items", {"content": content, "triggerId": "repeat-secret", **fields})

    done = settled(api, add({"secret": MARKER}), "completed")
    assert done["result"] == {"secret": MARKER}
    failed = settled(api, add(FAILING), "failed")
    assert MARKER in failed["error"]["message"]
    api.patch(f"/items/{failed['key']}", {"content": FAILING | {MARKER: "edited"}})
    api.post("/reviews/correct", {"uniqueKeys": [failed["uniqueKey"]], "set": {"corrected": MARKER}})
    settled(api, failed, "failed")
    api.post(f"/items/{failed['key']}/comments", {"text": MARKER})
    api.post(f"/items/{failed['key']}/attachments", files={"file": (f"{MARKER}.txt", MARKER * 200_000)})
    everything = {"queue": "secret", "state": ["failed"]}
    api.post("/bulk-actions", {"kind": "retry", "filter": everything | {"search": MARKER}})
    correction = {"set": {"bulk": MARKER, "fail": False}}
    api.post(
        "/bulk-actions",
        {"kind": "correct", "filter": everything, "parameters": correction, "confirmed": True},
    )
    assert settled(api, failed, "completed")["content"]["bulk"] == MARKER


def a_performer(api):
    once = {"headers": {"Idempotency-Key": "once"}}
    item = api.post("/queues/secret/items", {"content": {"secret": MARKER}}, **once)
    assert api.post("/queues/secret/items", {"content": {"secret": MARKER}}, **once) == item
    api.post("/queues/secret/items/bulk", {"items": [{"content": {"secret": MARKER}}]})
    first, second = (claim["uniqueKey"] for claim in api.post("/queues/secret/claim", {"count": 2})["items"])
    api.post(f"/attempts/{first}/heartbeat", {"progress": MARKER})
    api.post(f"/attempts/{first}/complete", {"result": MARKER})
    api.post(f"/attempts/{second}/fail", {"kind": "business", "message": MARKER, "traceback": MARKER})


def a_batch(api):
    rows = f"secret,fail,priority\n{MARKER},,High\n{MARKER},yes,Low\n{MARKER},,{MARKER}\n"
    form = {
        "triggerId": "repeat-secret",
        "columns": '{"priority": "priority"}',
        "commitType": "ProcessAllIndependently",
    }
    upload = {"data": form, "files": {"file": ("rows.csv", rows)}}
    assert MARKER in str(api.post("/queues/secret/batches/preview", **upload))
    path = f"/batches/{api.post('/queues/secret/batches', **upload)['id']}"
    wait_until(lambda: api.get(path)["status"] == "complete")
    assert MARKER in api.http.get(f"{path}/skipped.csv").text
    corrected = api.http.get(f"{path}/failed.csv").text.replace(",yes,", ",,")
    assert api.post(f"{path}/corrections", {"csvData": corrected})["corrected"] == 1
    wait_until(lambda: api.get(path)["runsComplete"] == 2)

    # Too large to read in the request, so it is kept, and then refused for its first row.
    large = f"secret,fail,priority\n{MARKER},,{MARKER}\n" + f"{MARKER * 5000},,Low\n" * 110
    refused = api.post(
        "/queues/secret/batches",
        data=form | {"commitType": "AllOrNothing"},
        files={"file": ("large.csv", large)},
    )
    wait_until(lambda: api.get(f"/batches/{refused['id']}")["status"] == "canceled")
    return path


def test_nothing_of_an_encrypted_queue_is_readable_on_disk(make_stack, setup):
    stack = make_stack(setup)
    (stack.folder / "tmp").mkdir()
    stack.env["TMPDIR"] = str(stack.folder / "tmp")
    stack.serve()
    api = stack.api

    def assert_unreadable():
        if stack.postgres:
            dump = [find_program("pg_dump", package="postgresql"), stack.env["DATABASE_URL"]]
            subprocess.run([*dump, "--file", stack.folder / "dump.sql"], check=True)
        assert files_with(stack, MARKER) == []
        assert files_with(stack, CONTROL)

    api.post("/queues/default/items", {"content": {"secret": CONTROL}})
    api.post("/queues", {"name": "Secret", "code": "secret", "encrypted": True})
    runs_and_reviews(api)
    a_performer(api)
    batch = a_batch(api)
    assert MARKER in api.http.get("/items/export.csv", params={"queue": "secret"}).text
    assert api.http.get("/items/export.xlsx", params={"queue": "secret"}).content.startswith(b"PK")
    results = api.http.get(f"{batch}/results.csv").text
    assert_unreadable()

    stack.run("shell", "-c", EXPIRE_ALL)
    wait_until(lambda: not api.get("/queues/secret/items")["items"])
    stack.run("rotate-keys", "--settle", "0")
    assert MARKER.encode() in gzip.decompress(api.http.get("/queues/secret/archives/items.jsonl.gz").content)
    assert api.http.get(f"{batch}/results.csv").text == results
    assert_unreadable()
