"""Every URL, route and tool, as each role, as the manager of another folder, and signed out."""

import re
from dataclasses import replace
from itertools import chain, zip_longest

import pytest
from django.template import Template
from django.test import utils
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from config.api import api
from queues.engine import sql
from tests.access import adapter_rules, admin_rules, console_rules, rest_rules
from tests.access.asking import Caller, Witness, undone
from tests.access.rule import SIGNED_IN, VIEWER, Rule
from tests.factories import MembershipFactory
from tests.fixtures import Api

INTERFACES = {"console": console_rules.RULES, "rest": rest_rules.RULES, "adapters": adapter_rules.RULES}
RULES = list(chain(*INTERFACES.values()))
NOT_ABOUT_WORK = ("/settings/two-step", "/api/docs", "/api/openapi.json")
# CSRF tokens, nonces and the time of drawing.
RANDOM = re.compile(r'\b[A-Za-z0-9]{64}\b|(nonce|data-now)="[^"]*"')
ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A performer has to know where it may add, and with what.
KNOWN_TO_PERFORMERS = re.compile(r"hush(top|folder|partner|vacant|performer|\w*trigger|\w*queue(code|name))")


@pytest.fixture
def walk(furnish, member, rf, monkeypatch):
    return Walk(furnish, member("admin"), rf, monkeypatch)


class Walk:
    def __init__(self, furnish, admin, rf, monkeypatch):
        self.own, self.hidden = furnish("plain"), furnish("hush", default=True)
        outsider = self.own.users["manager"]
        MembershipFactory(user=outsider, role="performer", folder=outsider.memberships.get().folder)
        self._entangle(Api(admin))
        users = self.hidden.users | {"admin": admin, "outsider": outsider, "stranger": None}
        self.callers = {name: Caller(user) for name, user in users.items()}
        self.witness = Witness(self.hidden.server)
        request = rf.get("/")
        request.user = admin
        self.rules = {name: [rule.about(self.hidden) for rule in rules] for name, rules in INTERFACES.items()}
        self.rules["admin"] = list(admin_rules.rules(request))
        # The test client would keep a copy of each template's context, which takes most of a page's time.
        monkeypatch.setattr(Template, "_render", utils._TestState.saved_data.template_render)

    def _entangle(self, admin):
        """Flows, a parent queue and a trigger that cross from the outsider's folder into the hidden one."""
        own, hidden = self.own, self.hidden
        own.api, hidden.api = admin, admin
        hidden.add("crossing", dependsOn=[own["child"]])
        own.add("parent", dependsOn=[own["child"], hidden["assigned"]], triggerId=hidden["trigger"])
        crossing = {
            "version": own["version"],
            "parent": hidden["paused_queue"],
            "triggerId": hidden["trigger"],
        }
        own.call("patch", f"/queues/{own['queue']}", crossing)
        own.note_versions()

    def ask(self, name, rule):
        return self.witness.ask(self.callers[name], rule)

    def leaks(self, rule, answer):
        """What the reply tells of the hidden folder, beyond what the request itself said."""
        told = answer.text + answer.leads_to
        ids = set(ID.findall(told)) & set(map(str, self.hidden.names.values()))
        # The outsider's own queue names this trigger. An id alone gives no use of it.
        ids.discard(self.hidden["trigger"])
        return sorted(word for word in {*re.findall(r"hush\w+", told), *ids} if word not in repr(rule))


def routes(patterns, prefix=""):
    for entry in patterns:
        route = URLResolver._join_route(prefix, str(entry.pattern))
        yield from routes(entry.url_patterns, route) if isinstance(entry, URLResolver) else [route]


def refusals(name, rule):
    if name == "stranger":
        return {401 if rule.takes_token else 302}
    if rule.path.startswith("/admin/"):
        return {302, 403}
    names_nothing = not ID.search(repr(rule)) and "hush" not in repr(rule)
    if name == "performer" or (name == "outsider" and names_nothing):
        return {403, 404, *rule.or_refused}
    return {403 if name in VIEWER else 404, *rule.or_refused}


def faults(walk, name, rule):
    answer = walk.ask(name, rule)
    if name not in rule.allowed:
        to_sign_in = answer.leads_to.startswith(("/login", "/admin/login"))
        if answer.status not in refusals(name, rule) or (answer.status == 302 and not to_sign_in):
            yield f"isn't refused as it should be: {answer.status}"
        if answer.changed:
            yield f"is refused, but changes {answer.changed}"
    elif answer.status != rule.answers if rule.answers else answer.status >= 400:
        said = re.findall("data-refusal.*", answer.text) or answer.text[:200]
        yield f"is allowed, but gets {answer.status}: {said!r}"
    elif bool(answer.changed) != rule.writes:
        yield f"is allowed, and changes {answer.changed or 'nothing'}"

    if name in ("outsider", "stranger") and (leaked := walk.leaks(rule, answer)):
        yield f"learns {leaked}"
    if name == "performer" and (name not in rule.allowed or rule.allowed >= SIGNED_IN):
        texts = [word for word in walk.leaks(rule, answer) if word.startswith("hush")]
        if leaked := [word for word in texts if not KNOWN_TO_PERFORMERS.fullmatch(word)]:
            yield f"learns {leaked}"
    if "credential" in answer.text.replace("credentials", ""):
        yield "learns a trigger's header"
    if walk.hidden["secret"] in answer.text and "secret" not in rule.path:
        yield "learns the webhook secret"


def unstated(walk):
    rules = list(chain(*walk.rules.values()))
    stated = {(rule.method, rule.route) for rule in rules}
    yield from set(routes(get_resolver().url_patterns)) - {route for _, route in stated}
    for path, methods in api.get_openapi_schema()["paths"].items():
        route = path[1:].replace("{", "<").replace("}", ">")
        yield from (f"{method} {path}" for method in methods if (method.upper(), route) not in stated)
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {}}
    tools = walk.callers["admin"].send(Rule("POST /mcp", SIGNED_IN, listing, headers=adapter_rules.ACCEPT))
    yield from {tool["name"] for tool in tools.json()["result"]["tools"]} - {rule.tool for rule in rules}


@pytest.mark.parametrize("interface", [*INTERFACES, "admin"])
def test_every_route_has_a_stated_rule_and_keeps_it_for_every_caller(walk, interface):
    assert list(unstated(walk)) == []
    rules = walk.rules[interface]
    found = [
        f"{rule}: {name} {fault}"
        for rule in rules
        for name in walk.callers
        for fault in faults(walk, name, rule)
    ]
    posted = {rule.route for rule in rules if rule.method == "POST"}
    for route, rule in {rule.route: rule for rule in rules if not rule.takes_token}.items():
        if route not in posted:
            answer = walk.ask("manager", replace(rule, request=f"POST {rule.url}"))
            if answer.changed or answer.status == 500:
                found.append(f"{rule} takes a POST that has no rule")
    assert not found, "\n".join(found)


def test_things_that_are_tied_to_a_hidden_folder_tell_nothing_of_it(walk):
    own, hidden = walk.own, walk.hidden
    item, queue = f"/api/items/{own['child']}", f"/api/queues/{own['queue']}"
    reaching = [
        Rule(f"DELETE {item}", SIGNED_IN),
        Rule(f"DELETE {item}?withDependents=true", SIGNED_IN),
        Rule(f"DELETE {queue}?items=delete&withDependents=true", SIGNED_IN),
        Rule(f"DELETE {queue}?items=move&to={hidden['queue']}", SIGNED_IN),
        Rule(f"POST {item}/move", SIGNED_IN, {"to": hidden["queue"]}),
        Rule(f"POST {queue}/share", SIGNED_IN, {"folder": hidden["folder"]}),
        Rule(f"POST {queue}/items", SIGNED_IN, {"content": {}, "dependsOn": [hidden["ready"]]}),
        Rule(f"POST {queue}/items", SIGNED_IN, {"content": {}, "triggerId": hidden["unused_trigger"]}),
        Rule(f"POST {queue}/batches", SIGNED_IN, {"csvData": "A\n1", "onDoneTriggerId": hidden["trigger"]}),
        Rule(f"GET /api/triggers/{hidden['trigger']}", SIGNED_IN),
        Rule(
            f"POST /api/queues/{own['paused_queue']}/items",
            SIGNED_IN,
            {"content": {}, "triggerId": hidden["trigger"]},
        ),
        Rule(f"PUT {queue}/alert-rules/ready", SIGNED_IN, {"triggerId": hidden["trigger"]}),
        Rule(
            "POST /api/queues", SIGNED_IN, {"name": "A", "folder": own["folder"], "parent": hidden["queue"]}
        ),
        Rule("POST /api/queues", SIGNED_IN, {"name": "A", "folder": own["folder"], "default": True}),
    ]
    found = []
    for rule in [*reaching, *(rule.about(own) for rule in RULES)]:
        answer = walk.ask("outsider", rule)
        if leaked := walk.leaks(rule, answer):
            found.append(f"{rule} tells {leaked}")
        if answer.status == 500 or (rule in reaching and (answer.status < 400 or answer.changed)):
            found.append(f"{rule} gets {answer.status} and changes {answer.changed}")
    assert not found, "\n".join(found)


def test_no_list_or_count_moves_with_what_a_hidden_folder_holds(furnish, monkeypatch):
    own = furnish("plain")
    outsider = Caller(own.users["manager"])
    open_to_all = [
        rule for rule in RULES if "outsider" in rule.allowed and not rule.writes and "$" not in rule.url
    ]
    open_to_all = [rule for rule in open_to_all if not rule.path.startswith(NOT_ABOUT_WORK)]

    def replies():
        witness = Witness(own.server)
        return {str(rule): RANDOM.sub("", witness.ask(outsider, rule).text) for rule in open_to_all}

    with undone():
        furnish("hush")
        now, micros = timezone.now(), sql.read_clock()
        monkeypatch.setattr(timezone, "now", lambda: now)
        monkeypatch.setattr(sql, "clock", lambda **how: str(micros))
        beside_it = replies()
    moved = [
        f"{request}: {line.strip()} | {other.strip()}"
        for request, alone in replies().items()
        for line, other in zip_longest(alone.splitlines(), beside_it[request].splitlines(), fillvalue="")
        if line != other
    ]
    assert not moved, "\n".join(moved[:20])
