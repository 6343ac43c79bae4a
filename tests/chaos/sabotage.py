"""Broken copies of the product, to show that the harness can fail."""

import shutil

from tests.harness.stack import CHECKOUT

SOURCE = ("config", "queues", "batches", "templates", "static")
POST_ONCE = """
    import contextlib, urllib.request, uuid, pydantic_core
    body = pydantic_core.to_json({"type": kind, "data": data}, by_alias=True)
    with contextlib.suppress(OSError):
        request = urllib.request.Request(url, body, {"webhook-id": uuid.uuid4().hex})
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=2)
    return None
"""
STORING = "    now, target = clock.now(), parse_url(url)\n"
EDITS = {
    "claim-check": [
        ("queues/engine/sql.py", "AND attempt = (%s::int[])", "AND 0 < (%s::int[])"),
        ("queues/engine/sql.py", " AND attempt = v.column2", ""),
        ("queues/engine/settle.py", " or item.attempt != report.attempt", ""),
        ("queues/engine/performers.py", "pk=item_id, attempt=attempt,", "pk=item_id,"),
    ],
    "outbox": [("queues/outbound/outbox.py", STORING, POST_ONCE)],
}


def copy_without(part, folder):
    for name in SOURCE:
        shutil.copytree(CHECKOUT / name, folder / name)
    shutil.copy(CHECKOUT / "manage.py", folder)
    for path, old, new in EDITS[part]:
        text = (folder / path).read_text()
        assert text.count(old) == 1, f"{path} no longer has {old!r} once"
        (folder / path).write_text(text.replace(old, new))
    return folder
