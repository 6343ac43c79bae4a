"""Generated requests, valid and not, get no 5xx and no reply that the OpenAPI document doesn't describe.

TEST_EXAMPLES=200 makes a long run, with new examples each time.
"""

import os
import socket
from collections import Counter, defaultdict
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
import schemathesis
from django.urls import resolve
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from queues.access import tokens
from tests.access.conftest import furnish  # noqa: F401
from tests.access.rest_rules import RULES
from tests.access.rule import File
from tests.contract.serving import serving

EXAMPLES = int(os.environ.get("TEST_EXAMPLES", 3))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
# Fields that point at something stored, and the world's name for one.
HANDLES = {
    "folder": "folder",
    "queue": "queue",
    "parent": "paused_queue",
    "triggerId": "trigger",
    "onDoneTriggerId": "trigger",
    "batch": "batch",
    "batchId": "batch",
    "itemKey": "delayed",
}


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """A second lock: every URL field is replaced anyway."""
    real = socket.getaddrinfo

    def look_up(host, *rest, **options):
        assert host == "127.0.0.1", f"A request made the server look up {host!r}."
        return real(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


def with_own_urls(value, url):
    if isinstance(value, dict):
        return {
            name: url if "url" in str(name).lower() else with_own_urls(v, url) for name, v in value.items()
        }
    return [with_own_urls(member, url) for member in value] if isinstance(value, list) else value


def grounded(generated, working, world, random):
    """Mostly real ids, and some fields of a working request, so that the rest is really looked at."""
    if not isinstance(generated, dict):
        return generated
    kept = random.choice([0.2, 1, 1])
    mixed = {name: value for name, value in generated.items() if name in working or random.random() < kept}
    real = {name: world[HANDLES[name]] for name in mixed.keys() & HANDLES} | working
    return mixed | {name: value for name, value in real.items() if random.random() < 0.75}


class Run:
    def __init__(self, world, address, users):
        self.world, self.session, self.faults = world, requests.Session(), {}
        self.session.trust_env = False
        self.tokens = {
            name: {"Authorization": f"Bearer {tokens.issue(user)[1]}"} for name, user in users.items()
        }
        document = self.session.get(f"{address}/api/openapi.json", headers=self.tokens["admin"]).json()
        self.schema = schemathesis.openapi.from_dict(document)
        # Otherwise many invalid requests would be so by leaving out the token, and reach no route.
        self.schema.config.generation.update(with_security_parameters=False)
        self.address, self.statuses = address, defaultdict(list)

    def operation_of(self, rule):
        return self.schema[f"/{rule.route}".replace("<", "{").replace(">", "}")][rule.method]

    def send(self, case, rule):
        case.body = with_own_urls(case.body, self.world["url"])
        if isinstance(case.body, bytes):  # Bytes can't be searched for URL fields.
            case.body = b"\xff"
        headers = self.tokens[
            next(name for name in ("performer", "operator", "admin") if name in rule.allowed)
        ]
        reply = case.call(base_url=self.address, session=self.session, headers=headers, allow_redirects=False)
        self.statuses[case.operation.label].append(reply.status_code)
        try:
            case.validate_response(reply, checks=CHECKS)
        except FailureGroup as group:
            for failure in group.exceptions:
                sent = f"{reply.request.url} {reply.request.body!r:.600}"
                self.faults[case.operation.label, failure.title] = f"{failure.message[:400]}\n{sent}"

    def send_as_stated(self, rule):
        parts = {"path_parameters": resolve(rule.path).kwargs, "query": _query(rule)}
        if rule.body and isinstance(rule.body.get("file"), File):
            parts |= {"body": {"file": rule.body["file"].text.encode()}, "media_type": "multipart/form-data"}
        elif rule.body:
            parts |= {"body": rule.body, "media_type": "application/json"}
        self.send(self.operation_of(rule).Case(**parts), rule)

    def send_generated(self, rule):
        operation = self.operation_of(rule)
        cases = strategies.one_of(*(operation.as_strategy(generation_mode=mode) for mode in GenerationMode))

        @settings(
            max_examples=EXAMPLES,
            derandomize="TEST_EXAMPLES" not in os.environ,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(cases, strategies.randoms(use_true_random=True))
        def send(case, random):
            real = resolve(rule.path).kwargs
            case.path_parameters |= {name: value for name, value in real.items() if random.random() < 0.9}
            case.query = grounded(case.query, _query(rule), self.world, random)
            if case.media_type == "application/json":
                case.body = grounded(case.body, rule.body or {}, self.world, random)
            self.send(case, rule)

        send()


def _query(rule):
    return dict(parse_qsl(urlsplit(rule.url).query))


def test_no_request_gets_a_server_error_or_a_reply_outside_the_document(furnish, member):  # noqa: F811
    world = furnish("plain", default=True)
    rules = [
        rule.about(world) for rule in RULES if rule.path not in ("/api/", "/api/docs", "/api/openapi.json")
    ]
    with serving() as address:
        run = Run(world, address, world.users | {"admin": member("admin")})
        for rule in rules:
            run.send_as_stated(rule)
        for rule in {(rule.method, rule.route): rule for rule in reversed(rules)}.values():
            run.send_generated(rule)

    if "TEST_EXAMPLES" in os.environ:
        print(Counter(status for seen in run.statuses.values() for status in seen))
    assert not run.faults, "\n\n".join(f"{where}: {fault}" for where, fault in run.faults.items())
    assert [label for label, statuses in run.statuses.items() if 401 in statuses] == []
    operations = {result.ok().label for result in run.schema.get_all_operations()}
    assert operations == {label for label, statuses in run.statuses.items() if min(statuses) < 300}
