from tests.harness import wait_until
from tests.mail_server import MailServer
from tests.recording_server import RecordingServer


def test_two_upkeep_processes_report_a_missing_worker_and_its_return_once(make_stack):
    with MailServer() as mail, RecordingServer() as receiver:
        stack = make_stack("services", env={"QC_EMAIL_URL": f"smtp://127.0.0.1:{mail.port}"})
        stack.start_parts(workers=0)
        stack.start_upkeep()
        rule = {"forMs": 0, "emails": ["oncall@example.com"], "webhookUrl": receiver.url("/alerts")}
        stack.api.put("/queues/default/alert-rules/no-worker", rule | {"triggerId": "echo"})
        stack.api.post("/queues/default/items", {"content": {}, "triggerId": "echo"})
        receiver.wait_for(1)
        assert stack.api.http.get(f"{stack.url}/healthz/engine").status_code == 503

        stack.start_worker()
        wait_until(lambda: len(mail.messages) >= 2)
        assert [request.json["type"] for request in receiver.wait_for(2)] == ["alert.fired", "alert.cleared"]
        assert [message["Subject"] for message in mail.messages] == [
            "Firing: No worker in default",
            "Cleared: No worker in default",
        ]
        wait_until(lambda: stack.api.get("/queues/alert-runs/counts")["completed"] == 1)
        assert stack.api.http.get(f"{stack.url}/healthz/engine").status_code == 200
