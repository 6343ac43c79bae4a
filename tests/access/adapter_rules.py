from tests.access.rule import ITS_CLAIMANT, MANAGER, MAY_ADD, OPERATOR, PERFORMER, SIGNED_IN, VIEWER, Rule

ACCEPT = {"Accept": "application/json, text/event-stream"}
QUEUE = {"queueId": "$queue_id"}
BATCH = QUEUE | {"batchId": "$open_batch"}


def _tool(name, allowed, arguments=None, **options):
    call = {"name": f"queue-management_{name}", "arguments": arguments or {}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    return Rule("POST /mcp", allowed, body, headers=ACCEPT, **options)


MCP = [
    *(_tool(name, SIGNED_IN, changes=False) for name in ("list_queues", "list_triggers")),
    *(
        _tool(name, VIEWER, QUEUE, changes=False)
        for name in (
            "get_queue",
            "get_queue_stats",
            "get_queue_runs",
            "explain_queue",
            "list_failures",
            "list_batches",
        )
    ),
    _tool("get_batch_status", VIEWER, BATCH, changes=False),
    # It names no folder, so the queue goes in the caller's own.
    _tool("create_queue", MANAGER | {"outsider"}, {"name": "New", "concurrencyLimit": 1}, or_refused=(404,)),
    _tool("update_queue", MANAGER, QUEUE | {"version": "$version", "priority": 1}),
    _tool("delete_queue", MANAGER, {"queueId": "$paused_queue_id"}),
    _tool("pause_queue", OPERATOR, QUEUE),
    _tool("start_queue", OPERATOR, {"queueId": "$paused_queue_id"}),
    _tool("create_batch", OPERATOR, QUEUE | {"triggerId": "$trigger", "csvData": "A\n1\n"}),
    _tool("stop_batch", OPERATOR, BATCH),
    _tool("delete_batch", OPERATOR, BATCH),
    _tool("archive_batch", OPERATOR, QUEUE | {"batchId": "$batch", "archived": True}),
]


def _odata(method, route, allowed, body=None, **options):
    folder = {"x-uipath-folderpath": "$folder"}
    return Rule(f"{method} /org/tenant/orchestrator_/odata/{route}", allowed, body, headers=folder, **options)


NAMED = {"Name": "$queue_name"}
ORCHESTRATOR = [
    _odata("GET", "QueueItems", VIEWER),
    _odata("GET", "QueueItems?$filter=QueueDefinitionName eq '$queue_name'", VIEWER),
    _odata("POST", "Queues/UiPathODataSvc.AddQueueItem", MAY_ADD, {"itemData": NAMED}),
    _odata(
        "POST",
        "Queues/UiPathODataSvc.BulkAddQueueItems",
        MAY_ADD,
        {"queueName": "$queue_name", "queueItems": [{}]},
    ),
    _odata("POST", "Queues/UiPathODataSvc.StartTransaction", PERFORMER, {"transactionData": NAMED}),
    _odata(
        "POST",
        "Queues/UiPathODataSvc.StartTransaction",
        PERFORMER,
        {"transactionData": NAMED | {"SpecificContent": {"A": 1}}},
    ),
    _odata(
        "POST",
        "QueueItems($claimed_number)/UiPathODataSvc.SetTransactionProgress",
        ITS_CLAIMANT,
        {"progress": "Halfway"},
    ),
    _odata(
        "POST",
        "Queues($claimed)/UiPathODataSvc.SetTransactionResult",
        ITS_CLAIMANT,
        {"transactionResult": {"IsSuccessful": True}},
    ),
    _odata("GET", "Robots", SIGNED_IN, answers=404),
]

RULES = [*MCP, *ORCHESTRATOR]
