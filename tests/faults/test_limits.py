"""Input far past each limit, sent to processes whose memory is capped."""

import io
import itertools
import resource
import zipfile

from queues import limits
from tests.batches.intake.test_xlsx import SHEET, column
from tests.harness import wait_until
from tests.recording_server import RecordingServer

HEADROOM = 350 * limits.MIB


def workbook_that_expands_to(mebibytes):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(column("a", 5))) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for name in source.namelist():
            with copy.open(name, "w") as member:
                member.write(source.read(name))
                for _ in range(mebibytes if name == SHEET else 0):
                    member.write(b" " * limits.MIB)
    return file.getvalue()


def test_each_limit_is_refused_by_name_within_a_memory_cap(make_stack):
    stack = make_stack()
    serve, http = stack.serve(), stack.api.http
    family = serve.family()
    for process in family:
        cap = process.memory_info().data + HEADROOM
        process.rlimit(resource.RLIMIT_DATA, (cap, cap))
    items, batches = "/queues/default/items", "/queues/default/batches"
    key = stack.api.post(items, {"content": {}})["key"]

    def as_json(body):
        return {"content": body, "headers": {"Content-Type": "application/json"}}

    for status, named, reply in [
        (413, "1 MiB", http.post(items, json={"content": {"text": "x" * 5 * limits.MIB}})),
        (422, "", http.post(items, **as_json(b'{"content":' + b'{"a":' * 500_000 + b"1" + b"}" * 500_001))),
        (422, "128", http.post(items, json={"content": {}, "reference": "x" * limits.MIB})),
        (422, "10,000", http.post(items, json={"content": {}, "dependsOn": [key] * 200_000})),
        (422, "15,000", http.post(f"{items}/bulk", json={"items": [{"content": {}}] * 500_000})),
        (413, "10 MB", http.post(batches, json={"csvData": "a\n" + "1" * 15_000_000})),
        (413, "unpacks to", http.post(batches, files={"file": ("a.xlsx", workbook_that_expands_to(500))})),
    ]:
        assert reply.status_code == status, reply.text[:500]
        assert named.replace(",", "") in reply.json()["message"].replace(",", "")

    with RecordingServer() as server:
        server.reply("/", body=itertools.repeat(b"123456789\n" * 100_000))
        batch = stack.api.post(batches, {"csvUrl": server.url()})
        refusal = wait_until(lambda: stack.api.get(f"/batches/{batch['id']}")["error"], "the refusal")
    assert "limit" in refusal
    assert [item["key"] for item in stack.api.get(items)["items"]] == [key]
    assert all(process.is_running() for process in family)
