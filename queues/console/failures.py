"""What a request gets when it can't be answered: JSON on the routes for programs, and otherwise a page."""

import errno
import re
import sqlite3
import sys

from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from redis import RedisError

from queues.api import bodies
from queues.api.root import error_reply
from queues.errors import Invalid, NotFound, QueueControlError

# REST, MCP and the UiPath SDK. By path, because a proxy may put a Bearer token on a browser's requests too.
FOR_PROGRAMS = re.compile(r"/api(/|$)|/mcp$|/[^/]+/[^/]+/orchestrator_/")
POSTGRES_DISK_FULL = "53100"
RETRY_AFTER_SECONDS = 5
TEMPLATES = {401: "403.html", 403: "403.html", 404: "404.html", 500: "500.html", 503: "503.html"}


class WrongHost(QueueControlError):
    status, code = 400, "wrong_host"


class WrongMethod(QueueControlError):
    status, code = 405, "method_not_allowed"


class Unavailable(QueueControlError):
    status, code = 503, "unavailable"


class DiskFull(Unavailable):
    code = "disk_full"


def is_api(request: HttpRequest) -> bool:
    return bool(FOR_PROGRAMS.match(request.path))


def reply_to(request: HttpRequest, error: QueueControlError) -> HttpResponse:
    if is_api(request):
        reply = error_reply(error, request.path)
    else:
        # Drawing the page for its user reads the database, which may be what failed.
        personal = request if error.status < 500 and hasattr(request, "actor") else None
        page = render_to_string(TEMPLATES.get(error.status, "400.html"), {"message": error.message}, personal)
        reply = HttpResponse(page, status=error.status)
    if error.status == Unavailable.status:
        reply["Retry-After"] = RETRY_AFTER_SECONDS
    return reply


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        return reply_to(request, bodies.too_large())
    if isinstance(exception, DisallowedHost):
        return reply_to(request, WrongHost("The server doesn't answer to this name. See QC_ALLOWED_HOSTS."))
    return reply_to(request, Invalid("The request is malformed, or has too many fields or files."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    hint = "There is no such route. Routes have no trailing slash, and /api/docs lists them."
    return reply_to(request, NotFound(hint if is_api(request) else ""))


def server_error(request: HttpRequest) -> HttpResponse:
    return reply_to(request, explain(sys.exception()))


def explain(error: BaseException | None) -> QueueControlError:
    """In words that hold nothing of the error's own, which may name hosts, paths or values."""
    cause = error and error.__cause__
    if (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL
    ):
        return DiskFull(
            "The server's disk is full, so it can't store anything. Free some space and try again."
        )
    if isinstance(error, OperationalError | InterfaceError):
        return Unavailable("The database is not answering. Try again in a moment.")
    if isinstance(error, RedisError):
        return Unavailable("Redis is not answering. Try again in a moment.")
    return QueueControlError("The server couldn't finish this request. Its log has the cause.")
