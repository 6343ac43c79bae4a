from tests.access.rule import (
    ADMIN,
    ANYONE,
    ITS_CLAIMANT,
    ITS_OWNER,
    MANAGER,
    MAY_ADD,
    OPERATOR,
    PERFORMER,
    REVIEWER,
    SIGNED_IN,
    VIEWER,
    File,
    Rule,
    reading,
)
from tests.factories import PASSWORD

Q = "/api/queues/$queue"
FAILED = {"uniqueKeys": ["$failed_attempt"]}
ROWS = {"csvData": "Vendor\nAcme\n"}
LOG = {"file": File("run.txt", "A log.")}
STALLS = {"enabled": True, "stallInterval": 9000, "maxStalls": 2, "gracePeriod": 0}
DLQ = {"autoRetry": False, "autoRetryInterval": 9000, "maxAutoRetries": 2}
NEW_PASSWORD = "another long password"


def under(prefix, names):
    return [f"{prefix}/{name}" for name in names.split()]


ACCOUNTS = [
    *reading(SIGNED_IN, *under("/api", "me tokens folders members journal docs openapi.json")),
    *reading(ANYONE, "/api/", answers=404),
    *reading(VIEWER, "/api/journal?queue=$queue", "/api/journal?folder=$folder"),
    Rule("PATCH /api/me", SIGNED_IN, {"theme": "dark"}),
    Rule("POST /api/me/password", SIGNED_IN, {"currentPassword": PASSWORD, "password": NEW_PASSWORD}),
    Rule("POST /api/tokens", SIGNED_IN, {"name": "mine"}),
    Rule("POST /api/tokens", MANAGER, {"username": "${word}program"}, or_refused=(404,)),
    Rule("DELETE /api/tokens/$token", MANAGER, or_refused=(404,)),
    Rule("POST /api/folders", MANAGER, {"path": "$folder/New"}, or_refused=(403,)),
    Rule("DELETE /api/folders/$vacant_id", ADMIN),
    Rule("GET /api/members?folder=$folder", MANAGER),
    Rule("POST /api/members", MANAGER, {"username": "${word}viewer", "role": "manager", "folder": "$folder"}),
    Rule("DELETE /api/members?username=${word}viewer&role=viewer&folder=$top", MANAGER),
    Rule("POST /api/invitations", MANAGER, {"username": "new", "role": "viewer", "folder": "$folder"}),
    Rule("POST /api/users", ADMIN, {"username": "new"}),
    Rule("PATCH /api/users/${word}program", MANAGER, {"isActive": False}, or_refused=(404,)),
    Rule("PATCH /api/users/${word}manager", ADMIN, {"isSuperuser": True}, or_refused=(404,)),
    Rule("POST /api/users/${word}viewer/password-link", MANAGER, or_refused=(404,)),
]

CATALOGUE = [
    *reading(SIGNED_IN, "/api/queues", "/api/triggers"),
    *reading(VIEWER, Q, f"{Q}/schedule", "/api/queues?folder=$folder", "/api/triggers/$trigger"),
    *reading(MANAGER, f"{Q}/deletion-preview", f"{Q}/alert-rules"),
    Rule(f"GET {Q}/webhook-secret", MANAGER, changes=True),
    Rule(f"POST {Q}/webhook-secret/rotate", MANAGER),
    Rule("POST /api/queues", MANAGER, {"name": "New", "folder": "$folder"}),
    Rule(f"PATCH {Q}", MANAGER, {"version": "$version", "priority": 1}),
    Rule("DELETE /api/queues/$paused_queue", MANAGER),
    Rule(f"POST {Q}/share", MANAGER, {"folder": "$vacant"}),
    Rule(f"POST {Q}/unshare", MANAGER, {"folder": "$partner"}),
    Rule(f"PUT {Q}/schedule", MANAGER, {"blackoutDates": ["2001-01-01"]}),
    Rule(f"DELETE {Q}/schedule", MANAGER),
    Rule("POST /api/triggers", MANAGER, {"name": "new", "url": "$url", "folder": "$folder"}),
    Rule("PATCH /api/triggers/$trigger", MANAGER, {"timeoutMs": 5000}),
    Rule("DELETE /api/triggers/$unused_trigger", MANAGER),
    Rule("POST /api/triggers/$trigger/test", MANAGER),
]

CONTROL = [
    *reading(VIEWER, *under(Q, "counts why metrics events limits stats")),
    *reading(VIEWER, *under(Q, "rate-limit concurrency stall-config dlq-config")),
    Rule(f"POST {Q}/pause", OPERATOR),
    Rule("POST /api/queues/$paused_queue/resume", OPERATOR),
    Rule(f"POST {Q}/promote-jobs", OPERATOR),
    Rule(f"POST {Q}/events/trim", OPERATOR, {"keep": 0}),
    Rule(f"POST {Q}/dedup-keys/resolve", VIEWER, {"key": "${word}dedup"}, changes=False),
    Rule(f"POST {Q}/dedup-keys/release", OPERATOR, {"key": "${word}dedup"}),
    Rule(f"PUT {Q}/rate-limit", OPERATOR, {"limit": 5, "duration": 1000}),
    Rule(f"DELETE {Q}/rate-limit", OPERATOR),
    Rule(f"PUT {Q}/concurrency", OPERATOR, {"concurrency": 5}),
    Rule(f"DELETE {Q}/concurrency", OPERATOR),
    Rule(f"PUT {Q}/stall-config", OPERATOR, STALLS),
    Rule(f"PUT {Q}/dlq-config", OPERATOR, DLQ),
    *reading(VIEWER, "/api/queue/status", "/api/queue/items", "/api/queue/items?queue=$queue"),
    Rule("POST /api/queue/pause", OPERATOR),
    Rule("POST /api/queue/resume?queue=$paused_queue", OPERATOR),
    Rule("DELETE /api/queue/items/$ready?queue=$queue", OPERATOR),
]

MONITORING = [
    *reading(SIGNED_IN, *under("/api", "overview workers alerts stats archives webhooks/undelivered")),
    *reading(VIEWER, "/api/stats?folder=$folder", "/api/alerts?queue=$queue"),
    *reading(VIEWER, "/api/webhooks/undelivered?queue=$queue"),
    *reading(VIEWER, *under(Q, "archives archives/items.jsonl.gz retention-passes")),
    *reading(VIEWER, "/api/archives/$archive", "/api/archives/$archive/items.jsonl.gz"),
    Rule("DELETE /api/archives/$archive", MANAGER),
    Rule("POST /api/overview/pause", OPERATOR, {"queues": ["$queue"]}),
    Rule("POST /api/overview/resume", OPERATOR, {"queues": ["$paused_queue"]}),
    Rule(f"PUT {Q}/alert-rules/ready", MANAGER, {"threshold": 5}),
    Rule("POST /api/webhooks/$webhook/redeliver", OPERATOR),
]

ITEMS = [
    *reading(SIGNED_IN, *under("/api", "items items?search=Vendor items/export.csv items/export.xlsx")),
    *reading(SIGNED_IN, "/api/items?search=$failed", "/api/bulk-actions"),
    *reading(VIEWER, f"{Q}/items", "/api/items?folder=$folder", "/api/items/export.csv?queue=$queue"),
    *reading(VIEWER, "/api/items?batchId=$batch", "/api/items/$parent"),
    *reading(VIEWER, *under("/api/items/$parent", "why flow children"), "/api/items/$child/flow"),
    *reading(VIEWER, *under("/api/items/$failed", "history comments attachments attachments/$attachment")),
    Rule("GET /api/items/$child/dependents", OPERATOR),
    Rule(f"POST {Q}/items", MAY_ADD, {"content": {}}),
    Rule(f"POST {Q}/items/bulk", MAY_ADD, {"items": [{"content": {}}]}),
    Rule("POST /api/items", MAY_ADD, {"content": {}}),
    Rule("PATCH /api/items/$ready", OPERATOR, {"priority": "High"}),
    Rule("PATCH /api/items/$failed", REVIEWER, {"content": {"Vendor": "Acme"}}),
    Rule("DELETE /api/items/$ready", OPERATOR),
    Rule("DELETE /api/items/$failed", REVIEWER),
    Rule("POST /api/items/$ready/move", OPERATOR, {"to": "$paused_queue"}),
    Rule("POST /api/items/$failed/comments", REVIEWER, {"text": "Seen."}),
    Rule("POST /api/items/$failed/attachments", REVIEWER, LOG),
    Rule("DELETE /api/items/$failed/attachments/$attachment", OPERATOR),
    Rule("POST /api/bulk-actions", OPERATOR, {"kind": "delete", "keys": ["$ready"], "confirmed": True}),
    Rule("POST /api/bulk-actions", REVIEWER, {"kind": "retry", "filter": {"queue": "$queue"}}),
    *reading(ITS_OWNER, "/api/bulk-actions/$bulk", "/api/bulk-actions/$bulk/dependents", or_refused=(404,)),
    Rule("POST /api/bulk-actions/$bulk/confirm", ITS_OWNER, {"total": 1}, or_refused=(404,)),
    Rule("POST /api/bulk-actions/$bulk/stop", ITS_OWNER, or_refused=(404,)),
    Rule(f"POST {Q}/claim", PERFORMER),
    Rule("POST /api/attempts/$claimed_attempt/heartbeat", ITS_CLAIMANT, {"progress": "Halfway"}),
    Rule("POST /api/attempts/$claimed_attempt/complete", ITS_CLAIMANT),
    Rule("POST /api/attempts/$claimed_attempt/fail", ITS_CLAIMANT, {"kind": "business", "message": "No."}),
    Rule("POST /api/attempts/$claimed_attempt/attachments", ITS_CLAIMANT, LOG),
]

REVIEWS = [
    *reading(SIGNED_IN, *under("/api", "reviews reviews/counts reviews/causes")),
    *reading(VIEWER, "/api/reviews?queue=$queue", "/api/reviews/causes?batch=$batch"),
    *reading(REVIEWER, "/api/reviews/reviewers?queue=$queue", "/api/reviews/reviewers?folder=$folder"),
    Rule("POST /api/reviews/reviewer", REVIEWER, FAILED | {"reviewer": "${word}reviewer"}),
    Rule("POST /api/reviews/spread", REVIEWER, FAILED | {"reviewers": ["${word}reviewer"]}),
    Rule("POST /api/reviews/status", REVIEWER, FAILED | {"status": "Retried"}),
    Rule("POST /api/reviews/correct", REVIEWER, FAILED | {"set": {"Vendor": "Acme"}}),
    Rule("POST /api/reviews/take", REVIEWER, FAILED),
    Rule("POST /api/reviews/abandon", REVIEWER, FAILED),
    Rule("POST /api/reviews/delete", REVIEWER, FAILED),
]

BATCHES = [
    *reading(SIGNED_IN, "/api/batches", "/api/batches?archived=all"),
    *reading(VIEWER, f"{Q}/batches", "/api/batches/$batch"),
    *reading(VIEWER, *under("/api/batches/$batch", "results.csv failed.xlsx skipped.csv deliveries")),
    *reading(OPERATOR, "/api/batches/$batch/again"),
    Rule(f"POST {Q}/batches", OPERATOR, ROWS),
    Rule(f"POST {Q}/batches/preview", OPERATOR, ROWS, changes=False),
    Rule(f"POST {Q}/batches/problems.csv", OPERATOR, ROWS, changes=False),
    Rule("POST /api/batches/sample", OPERATOR),
    Rule("DELETE /api/batches/$batch", OPERATOR),
    Rule("POST /api/batches/$open_batch/stop", OPERATOR),
    Rule("POST /api/batches/$open_batch/pause", OPERATOR),
    Rule("POST /api/batches/$open_batch/move", OPERATOR, {"to": "$paused_queue"}),
    Rule("POST /api/batches/$paused_batch/resume", OPERATOR),
    Rule("POST /api/batches/$batch/archive", OPERATOR),
    Rule("POST /api/batches/$archived_batch/unarchive", OPERATOR),
    Rule("POST /api/batches/$batch/retry-failed", REVIEWER),
    Rule("POST /api/batches/$batch/corrections", REVIEWER, {"csvData": "$failed_rows"}),
    Rule("POST /api/batches/$batch/deliveries/$webhook/redeliver", OPERATOR),
]

RULES = [*ACCOUNTS, *CATALOGUE, *CONTROL, *MONITORING, *ITEMS, *REVIEWS, *BATCHES]
