"""Sending a rule's request as someone, seeing what it did, and undoing that."""

import gzip
import io
import json
import re
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass

from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from queues import errors
from queues.access import tokens
from queues.models.token import ApiToken
from tests.access.rule import File

WRITE = re.compile(r"\b(INSERT|UPDATE|DELETE)\b")
STATUSES = {error.code: error.status for error in errors.QueueControlError.__subclasses__()}
# Signing in and using a token are not changes.
BOOKKEEPING = ("django_session", "django_migrations")


@dataclass
class Answer:
    status: int
    text: str
    leads_to: str
    changed: list[str]


class Caller:
    """A session and a token of one user, or of nobody."""

    def __init__(self, user=None):
        self.browser = Client(raise_request_exception=False)
        self.program = Client(raise_request_exception=False)
        if user:
            self.browser.force_login(user)
            token, secret = tokens.issue(user)
            ApiToken.objects.filter(pk=token.pk).update(last_used_at=timezone.now().replace(year=2999, day=1))
            self.program.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
        self.cookies = {name: morsel.value for name, morsel in self.browser.cookies.items()}

    def send(self, rule):
        self.browser.cookies.clear()
        self.browser.cookies.load(self.cookies)
        client, body = self.program if rule.takes_token else self.browser, rule.body or {}
        has_file = any(isinstance(value, File) for value in body.values())
        if rule.method == "POST" and (has_file or not rule.takes_token):
            return client.post(rule.url, {name: _posted(value) for name, value in body.items()})
        data = json.dumps(body) if body else ""
        return client.generic(rule.method, rule.url, data, "application/json", headers=rule.headers)


class Witness:
    """Every request meets the database as it was when this was made."""

    def __init__(self, server):
        self.server = server
        self.tables = [name for name in connection.introspection.table_names() if name not in BOOKKEEPING]
        self.before = self._rows()
        allow_pauses()

    def ask(self, caller, rule):
        statements, calls = [], len(self.server.requests)

        def note(execute, sql, *rest):
            statements.append(str(sql))
            return execute(sql, *rest)

        with undone(), connection.execute_wrapper(note):
            reply = caller.send(rule)
            status, text = _read(reply)
            after = self._rows() if any(map(WRITE.search, statements)) else self.before
        changed = [table for table in self.tables if after[table] != self.before[table]]
        changed += ["an outbound call"] * (len(self.server.requests) > calls)
        if rule.tool and status == 200 and (result := json.loads(text)["result"]).get("isError"):
            status = STATUSES.get(result["content"][0]["text"].partition(":")[0], 500)
        return Answer(status, text, reply.get("Location", ""), changed)

    def _rows(self):
        with connection.cursor() as cursor:
            return {
                table: sorted(map(repr, cursor.execute(f'SELECT * FROM "{table}"').fetchall()))
                for table in self.tables
            }


def allow_pauses():
    """Taking a queue's lock bounds how long its transaction may idle, and a test is one transaction."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 0")


@contextmanager
def undone():
    cache.clear()
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def _posted(value):
    return SimpleUploadedFile(value.name, value.text.encode()) if isinstance(value, File) else value


def _read(reply):
    body = reply.getvalue()
    if body.startswith(b"\x1f\x8b"):
        body = gzip.decompress(body)
    elif body.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(body)) as workbook:
            body = b"".join(workbook.read(name) for name in workbook.namelist() if name.startswith("xl/"))
    return reply.status_code, body.decode()
