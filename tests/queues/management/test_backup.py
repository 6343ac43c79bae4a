import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from queues.operations.key_rotation import write_keys
from tests.harness import wait_until
from tests.harness.rest import RestClient

SCAN = os.urandom(300_000)
EXPIRE_FAILURES = "from queues.models import Queue; Queue.objects.update(dlq_max_entries=0)"


def add(api, number, **fields):
    return api.post("/queues/secret/items", {"content": {"number": number}, **fields})["key"]


def test_a_live_install_rotates_its_key_is_backed_up_and_restores_on_both_databases(make_stack, tmp_path):
    live, backup = make_stack(), tmp_path / "backup.tar.gz"
    live.serve()
    api = live.api
    api.post("/queues", {"name": "Secret", "code": "secret", "encrypted": True, "triggerId": "echo"})
    keys = [add(api, 0)]
    attachment = api.call("POST", f"/items/{keys[0]}/attachments", files={"file": ("scan.bin", SCAN)})
    add(api, -1, triggerId="reject")
    live.run("shell", "-c", EXPIRE_FAILURES)
    wait_until(lambda: api.get("/archives")["items"])
    key_file, stop = live.data_dir / "keys/encryption", Event()

    def keep_adding():
        while not stop.wait(0.1) and len(keys) < 900:
            keys.append(add(api, len(keys)))

    with ThreadPoolExecutor() as pool:
        adding = pool.submit(keep_adding)
        try:
            live.run("rotate-keys", "--settle", "0.2")
            new_key, _ = key_file.read_text().split()
            write_keys(key_file, [new_key])  # What follows shows that nothing needs the old one.
            accepted = list(keys)
            live.run("backup", backup)
        finally:
            stop.set()
        adding.result()
    assert backup.stat().st_mode & 0o777 == 0o600
    wait_until(lambda: api.get("/queues/secret/counts")["completed"] == len(keys))
    live.processes[0].stop()

    for setup in ("embedded", "services"):
        restored = make_stack(setup, empty=True)
        assert ("Every value equals" in restored.run("restore", backup).stdout) == (setup == "services")
        restored.run("verify")
        web = restored.start_web()
        api = restored.api = RestClient(restored.url, live.token)
        items = api.get("/queues/secret/items", limit=1000)["items"]
        numbers = {item["key"]: item["content"]["number"] for item in items}
        assert [numbers[key] for key in accepted] == list(range(len(accepted)))
        assert api.http.get(f"/items/{keys[0]}/attachments/{attachment['id']}").content == SCAN
        archived = gzip.decompress(api.http.get("/queues/secret/archives/items.jsonl.gz").content)
        assert json.loads(archived)["content"] == {"number": -1}
        assert add(api, 0)[-12:] > max(key[-12:] for key in numbers)
        web.stop()
