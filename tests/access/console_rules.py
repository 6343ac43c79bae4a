from tests.access.rest_rules import LOG, NEW_PASSWORD, under
from tests.access.rule import (
    ANYONE,
    ITS_OWNER,
    MANAGER,
    MAY_ADD,
    OPERATOR,
    REVIEWER,
    SIGNED_IN,
    VIEWER,
    File,
    Rule,
    form,
    reading,
)
from tests.factories import PASSWORD

QUEUE = {
    "name": "New",
    "folder": "$folder",
    "priority": 1,
    "cooldown_ms": 0,
    "max_retries": 0,
    "retry_delay_ms": 0,
    "retention_days": 30,
    "retention_action": "Archive",
    "stale_retention_days": 180,
    "stale_retention_action": "Archive",
}
TRIGGER = {
    "name": "new",
    "folder": "$folder",
    "method": "POST",
    "url": "$url",
    "timeout": 5,
    "repeatable": "True",
}
ITEM = {"content": "{}", "priority": "High", "on_child_failure": "wait", "queue": "$queue"}
SCHEDULE = {"version": "$version", "time_zone": "UTC", "form-TOTAL_FORMS": 0, "form-INITIAL_FORMS": 0}
ALERT = {"version": 1, "enabled": "on", "threshold": 5, "seconds": 0, "webhook_format": "plain"}
PASSWORDS = {"current_password": PASSWORD, "password": NEW_PASSWORD, "again": NEW_PASSWORD}
# A form that offers only what its user may choose refuses anything else as bad input.
NOT_OFFERED = {"or_refused": (422,)}
PRIVATE = {"or_refused": (404,)}

SIGNING_IN = [
    *reading(ANYONE, "/login", "/login/inactive", "/login/code", "/logout", "/healthz"),
    *reading(ANYONE, "/password", answers=404),
    *reading(ANYONE, "/healthz/engine", answers=503),
    Rule("POST /logout", ANYONE, changes=False),
    *reading(SIGNED_IN, *under("/settings", "confirm confirm/code two-step/on")),
    *reading(SIGNED_IN, "/settings/two-step/off", answers=404),
]

SETTINGS = [
    *reading(SIGNED_IN, "/journal", "/settings/tokens"),
    *reading(VIEWER, "/journal?queue=$queue"),
    *form("/settings", SIGNED_IN, {"refresh_ms": 5000, "theme": "dark", "time_zone": "UTC"}),
    *form("/settings/password", SIGNED_IN, PASSWORDS),
    *form(
        "/settings/tokens/new",
        MANAGER,
        {"name": "A", "username": "${word}program"},
        shown_to=SIGNED_IN,
        **NOT_OFFERED,
    ),
    *form("/settings/tokens/$token/revoke", MANAGER, **PRIVATE),
    *form("/settings/folders/new?folder=$folder", MANAGER, {"path": "$folder/New"}),
    Rule("GET /settings/members?folder=$top", MANAGER),
    *form("/settings/members/add?folder=$folder", MANAGER, {"username": "${word}viewer", "role": "manager"}),
    *form("/settings/members/invite?folder=$folder", MANAGER, {"username": "new", "role": "viewer"}),
    *form("/settings/members/program?folder=$folder", MANAGER, {"username": "new", "role": "viewer"}),
    *form("/settings/members/remove?folder=$top&username=${word}viewer&role=viewer", MANAGER),
    *form("/settings/users/${word}program/deactivate", MANAGER, **PRIVATE),
    *form("/settings/users/${word}viewer/link", MANAGER, shown_to=MANAGER | {"viewer"}, **PRIVATE),
]

MONITORING = [
    *reading(SIGNED_IN, "/", "/workers", "/stats", "/alerts", "/webhooks", "/archives", "/metrics"),
    *reading(VIEWER, *(f"/{page}?queue=$queue" for page in ("stats", "alerts", "webhooks", "archives"))),
    *reading(VIEWER, "/archives/queue/$queue/items.jsonl.gz", "/archives/$archive/items.jsonl.gz"),
    *form("/archives/$archive/delete", MANAGER, shown_to=VIEWER),
    *form("/alerts/ready?queue=$queue", MANAGER, ALERT),
    Rule("POST /overview/pause", OPERATOR, {"queues": "$queue"}),
    Rule("POST /overview/resume", OPERATOR, {"queues": "$paused_queue"}),
    Rule("POST /webhooks/$webhook/redeliver", OPERATOR),
]

C = "/queue-control/$queue"
CONTROL = [
    *reading(SIGNED_IN, "/queue-control"),
    *reading(VIEWER, "/queue-control?queue=$queue", f"{C}/picker"),
    Rule(f"POST {C}/pause", OPERATOR),
    Rule("POST /queue-control/$paused_queue/resume", OPERATOR),
    Rule(f"POST {C}/promote", OPERATOR),
    Rule(f"POST {C}/dedup-key/resolve", VIEWER, {"key": "${word}dedup"}, changes=False),
    Rule(f"POST {C}/dedup-key/release", OPERATOR, {"key": "${word}dedup"}),
    *form(f"{C}/events/trim?keep=0", OPERATOR, {"keep": 0, "through": 1000}, shown_to=VIEWER),
    Rule(f"POST {C}/policies/concurrency", OPERATOR, {"seen": "$concurrency_tag", "concurrency": 5}),
    *form(
        f"{C}/policies/rate-limit/clear",
        OPERATOR,
        {"seen": "$rate_limit_tag", "name": "$queue_name"},
        shown_to=VIEWER,
    ),
]

CATALOGUE = [
    *reading(SIGNED_IN, "/queues", "/triggers"),
    *form("/queues/new", MANAGER, QUEUE, shown_to=MANAGER | {"outsider"}, **NOT_OFFERED),
    *form("/queues/$paused_queue", MANAGER, QUEUE | {"version": 1, "code": "renamed"}, shown_to=VIEWER),
    *form(
        "/queues/$queue/breaker", MANAGER, {"version": "$version", "breaker_threshold": 5}, shown_to=VIEWER
    ),
    *form("/queues/$queue/schedule", MANAGER, SCHEDULE, shown_to=VIEWER),
    Rule("GET /queues/$queue", VIEWER),
    Rule("POST /queues/$queue/share", MANAGER, {"folder": "$vacant"}),
    Rule("POST /queues/$queue/unshare", MANAGER, {"folder": "$partner"}),
    Rule("POST /queues/$queue/secret", MANAGER),
    *form("/queues/$queue/secret/rotate", MANAGER),
    Rule("GET /queues/$queue/delete", MANAGER),
    Rule("POST /queues/$paused_queue/delete", MANAGER, {"confirmed": 0}),
    *form("/triggers/new", MANAGER, TRIGGER, shown_to=MANAGER | {"outsider"}, **NOT_OFFERED),
    *form("/triggers/$trigger", MANAGER, TRIGGER | {"version": 1}, shown_to=VIEWER),
    Rule("POST /triggers/$trigger/test", MANAGER, {"content": "{}"}),
    *form("/triggers/$unused_trigger/delete", MANAGER),
]

ITEMS = [
    *reading(SIGNED_IN, "/items", *under("/items", "scan?search=Vendor export.csv export.xlsx bulk/running")),
    *reading(VIEWER, "/items?queue=$queue", "/items/$failed", "/items/$parent", "/items/$child"),
    *reading(VIEWER, *under("/items/$completed", "content.json result.json")),
    *reading(VIEWER, *under("/items/$failed/attachments", "$attachment $attachment/tail")),
    *form("/items/new?queue=$queue", MAY_ADD, ITEM),
    *form(
        "/items/new/many?queue=$queue",
        MAY_ADD,
        {"queue": "$queue", "items": '[{"content": {}}]', "commit_type": "AllOrNothing"},
    ),
    *form("/items/$ready/edit", OPERATOR, ITEM | {"version": "$ready_version"}),
    *form("/items/$ready/delete", OPERATOR),
    Rule("GET /items/$child/delete", OPERATOR),
    Rule("POST /items/bulk", OPERATOR, {"kind": "priority", "keys": "$ready"}),
    Rule("GET /items/bulk/$bulk", ITS_OWNER, **PRIVATE),
    Rule("POST /items/bulk/$bulk/confirm", ITS_OWNER, {"total": 1}, **PRIVATE),
    Rule("POST /items/bulk/$bulk/stop", ITS_OWNER, **PRIVATE),
    Rule("POST /items/$failed/comments", REVIEWER, {"text": "Seen."}),
    Rule("POST /items/$failed/attachments", REVIEWER, LOG),
    *form("/items/$failed/attachments/$attachment/remove", OPERATOR, shown_to=VIEWER),
]


def _verdict(name, item="failed", **fields):
    body = {"keys": f"${item}_attempt", "confirmed": "1", **fields}
    return Rule(f"POST /review/actions/{name}", REVIEWER, body)


REVIEWS = [
    *reading(SIGNED_IN, "/review", "/review/count", "/review/next"),
    *reading(VIEWER, "/review?queue=$queue", "/review/next?after=$failed"),
    *map(_verdict, ("retry", "verify", "abandon", "delete", "take")),
    _verdict("correct", new_name="Note", new_value="Checked"),
    _verdict("assign", reviewers="${word}reviewer"),
    _verdict("unassign", "assigned"),
    _verdict("reopen", "verified"),
    Rule("POST /review/actions/retry/all?queue=$queue", REVIEWER),
]

START = {"queue": "$queue", "batch_size": 1, "mapped_for": "$mapped_for"}
BATCHES = [
    *reading(SIGNED_IN, "/batches"),
    *reading(VIEWER, "/batches?queue=$queue", "/batches/$batch"),
    *reading(VIEWER, *under("/batches/$batch", "results.csv failed.xlsx skipped.csv")),
    Rule("POST /batches/sample", OPERATOR),
    *form(
        "/batches/new",
        OPERATOR,
        {"queue": "$queue", "file": File("a.csv", "A\n1\n")},
        shown_to=SIGNED_IN,
        **NOT_OFFERED,
    ),
    Rule("GET /batches/new?again=$batch", OPERATOR),
    *form("/batches/new/$upload?queue=$queue", ITS_OWNER, START, **PRIVATE),
    Rule("GET /batches/new/$upload/problems.csv?queue=$queue", ITS_OWNER, **PRIVATE),
    *form("/batches/$batch/corrections", REVIEWER, {"file": File("a.csv", "$failed_rows")}),
    Rule("POST /batches/$batch/deliveries/$webhook/redeliver", OPERATOR),
    Rule("POST /batches/$open_batch/pause", OPERATOR),
    Rule("POST /batches/$paused_batch/resume", OPERATOR),
    Rule("POST /batches/$batch/archive", OPERATOR),
    Rule("POST /batches/$archived_batch/unarchive", OPERATOR),
    *form("/batches/$open_batch/stop", OPERATOR),
    *form("/batches/$batch/delete", OPERATOR),
    *form("/batches/$open_batch/move", OPERATOR, {"to": "$paused_queue_id"}),
]

RULES = [*SIGNING_IN, *SETTINGS, *MONITORING, *CONTROL, *CATALOGUE, *ITEMS, *REVIEWS, *BATCHES]
