"""The real SDK against the running product."""

from tests.examples import examples, run_python

OWN_ITEM = """
queues.create_item({"Reference": "waits", "Priority": "High"}, "Invoices")
own = queues.create_transaction_item({"SpecificContent": {"Amount": 5}}, "Invoices", no_robot=True)
done = queues.complete_transaction_item(own["Key"], {"IsSuccessful": True})
print(own["Status"], done["Status"], done["SpecificContent"])
"""


def test_the_manuals_dispatcher_and_performer_leave_the_failed_item_in_review(stack, tmp_path):
    folder = "Robots/Zürich"
    stack.api.post("/folders", {"path": folder})
    queue = stack.api.post("/queues", {"name": "Invoices", "code": "robot-invoices", "folder": folder})
    printed = run_python(
        "\n".join([*examples("orchestrator.md", "python"), OWN_ITEM]),
        tmp_path,
        UIPATH_URL=f"{stack.url}/org/tenant",
        UIPATH_ACCESS_TOKEN=stack.token,
        UIPATH_FOLDER_PATH=folder,
        UIPATH_ROBOT_KEY="robot-a",
        UIPATH_TELEMETRY_ENABLED="false",
        UIPATH_TRACING_ENABLED="false",
    )
    assert printed.splitlines() == [
        "Added 2 of 2 items.",
        "A-3 Successful",
        "A-2 Failed",
        "A-1 Successful",
        "InProgress Successful {'Amount': 5}",
    ]
    [failed] = stack.api.get("/reviews", queue=queue["id"])["items"]
    assert failed["reference"] == "A-2"
    assert failed["error"] == {"kind": "business", "message": "The amount is zero."}
    [attempt] = stack.api.get(f"/items/{failed['key']}/history")["items"]
    assert [note["message"] for note in attempt["progress"]] == ["Posting"]
