from queues.engine import stalls


def test_the_web_check_is_open(client, db):
    assert client.get("/healthz").json() == {"status": "ok", "database": True}


def test_the_engine_check_needs_a_live_worker_and_upkeep(client, driver, advance):
    def check():
        reply = client.get("/healthz/engine")
        return reply.status_code, reply.json()["worker"], reply.json()["upkeep"]

    assert check() == (503, True, False)
    stalls.beat()
    assert check() == (200, True, True)
    advance(seconds=11)
    stalls.beat()
    assert check() == (503, False, True)


def test_signing_in_leads_to_the_overview(client_as, queue):
    assert "Invoices" in client_as("viewer").get("/").text
