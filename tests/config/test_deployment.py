"""The real web server: behind HTTPS, with a sign-in provider of its own, and through an outage."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs

import httpx
import jwt
import pytest

PUBLIC = "https://queues.example.com"


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/userinfo":
            return self.answer(self.server.person)
        endpoints = {
            f"{name}_endpoint": f"{self.server.url}/{name}" for name in ("authorization", "token", "userinfo")
        }
        return self.answer({"issuer": self.server.url, "jwks_uri": f"{self.server.url}/keys", **endpoints})

    def do_POST(self):
        self.server.exchanges.append(parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        claims = {"iss": self.server.url, "aud": "console", "exp": time.time() + 600, **self.server.person}
        self.answer({"access_token": "access", "id_token": jwt.encode(claims, "k" * 32)})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url, server.exchanges = f"http://127.0.0.1:{server.server_port}", []
        Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_behind_https_the_checks_pass_and_single_sign_on_admits_only_known_verified_addresses(
    make_stack, provider
):
    oidc = {"QC_OIDC_ISSUER": provider.url, "QC_OIDC_CLIENT_ID": "console", "QC_OIDC_CLIENT_SECRET": "s"}
    stack = make_stack(env={"QC_PUBLIC_URL": PUBLIC, "NO_PROXY": "127.0.0.1", **oidc})
    stack.run("setup")
    stack.run("check", "--deploy", "--fail-level", "WARNING")
    stack.run("users", "create", "operator", "--email", "Operator@example.com")
    stack.start_web()
    proxied = {"Host": "queues.example.com", "X-Forwarded-Proto": "https"}

    def get(path, **headers):
        return httpx.get(stack.url + path, headers=headers, trust_env=False, timeout=60)

    def cookies_of(reply):
        return "; ".join(cookie.partition(";")[0] for cookie in reply.headers.get_list("Set-Cookie"))

    def come_back(email, verified=True, **changes):
        provider.person = {"sub": email, "email": email, "email_verified": verified}
        start = get("/login/oidc?next=/settings", **proxied)
        asked = httpx.URL(start.headers["Location"]).params
        assert asked["redirect_uri"] == f"{PUBLIC}/login/oidc/callback"
        query = httpx.QueryParams({"code": "code", "state": asked["state"], **changes})
        return get(f"/login/oidc/callback?{query}", Cookie=cookies_of(start), **proxied)

    assert get("/login").headers["Location"] == f"{PUBLIC}/login"
    assert get("/healthz").status_code == 200
    assert get("/login", **proxied | {"Host": "other.example.com"}).status_code == 400
    assert "single sign-on" in get("/login", **proxied).text

    assert come_back("stranger@example.com").status_code == 403
    assert come_back("operator@example.com", verified=False).status_code == 403
    assert come_back("operator@example.com", state="another").status_code == 401
    admitted = come_back("operator@example.com")
    assert admitted.headers["Location"] == "/settings"
    assert all("Secure" in cookie for cookie in admitted.headers.get_list("Set-Cookie"))
    assert ">operator<" in get("/settings", Cookie=cookies_of(admitted), **proxied).text
    assert "code_verifier" in provider.exchanges[-1]

    provider.shutdown()
    provider.server_close()
    assert "sign in with your password" in get("/login/oidc", **proxied).text


def test_an_outage_answers_503_and_the_server_recovers_by_itself(make_stack):
    stack = make_stack("services", env={"QC_LOG_FORMAT": "json"})
    web = stack.start_web()
    made = stack.api.call("POST", "/tokens", content=iter([b'{"name":', b'"in chunks"}']))
    assert made["name"] == "in chunks"
    stack.postgres.stop()
    assert stack.api.http.get("/me").json()["code"] == "unavailable"
    page = stack.api.http.get(f"{stack.url}/settings", headers={"Cookie": f"sessionid={'a' * 32}"})
    assert (page.status_code, "database is not answering" in page.text) == (503, True)
    stack.postgres.start()
    assert stack.api.get("/me")["username"] == "admin"
    entries = [json.loads(line) for line in web.log.splitlines() if stack.url not in line]
    assert "OperationalError" in entries[-1]["exception"]
    assert stack.token not in web.log
