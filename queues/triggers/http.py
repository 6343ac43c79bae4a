"""A trigger that is an HTTP endpoint."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

from pydantic_core import to_json
from yarl import URL

from queues.errors import QueueControlError
from queues.outbound.client import Client, Reply
from queues.triggers.outcome import Ending, Outcome, completed_output, failed
from queues.triggers.run import BusinessError, Run
from queues.triggers.template import BodyTemplate, UrlTemplate

APPLICATION_STATUSES = frozenset({401, 403, 408, 425, *range(500, 600)})
OPEN_HEADERS = frozenset({"accept", "content-type", "user-agent"})
OWN_HEADERS = frozenset({"idempotency-key", "x-attempt", "x-batch-id", "content-length", "transfer-encoding"})
LONGEST_RETRY_AFTER_SECONDS = 24 * 60 * 60
MASK = "••••••"
# Masking anything shorter, such as a version header's "2", would garble every message.
SHORTEST_SECRET = 4


@dataclass(slots=True, kw_only=True)
class Request:
    method: str
    url: str
    headers: dict[str, str] = field(repr=False)
    body: bytes | None
    secret_headers: frozenset[str]

    @property
    def masked_headers(self) -> dict[str, str]:
        """The headers as a page may show them."""
        return {name: MASK if name in self.secret_headers else value for name, value in self.headers.items()}


def build_request(url: str, method: str, headers: dict[str, str], body: Any, run: Run) -> Request:
    """The request that `run` sends. Raises BusinessError if its content doesn't fit the templates."""
    form = _RequestForm(url, method, headers, body)
    target, all_headers, data = form.fill(run)
    return Request(
        method=form.method, url=str(target), headers=all_headers, body=data, secret_headers=form.secret
    )


class _RequestForm:
    """All of a request that is the same for every run."""

    def __init__(self, url: str, method: str, headers: dict[str, str], body: Any) -> None:
        self.method = method.upper()
        self._url = UrlTemplate(url)
        self._body = None if body is None else BodyTemplate(body)
        self._sends_content = body is None and self.method not in ("GET", "HEAD")
        self._headers = {name: value for name, value in headers.items() if name.lower() not in OWN_HEADERS}
        self.secret = frozenset(name for name in self._headers if name.lower() not in OPEN_HEADERS)
        if (self._body or self._sends_content) and "content-type" not in map(str.lower, headers):
            self._headers["Content-Type"] = "application/json"

    def fill(self, run: Run) -> tuple[URL, dict[str, str], bytes | None]:
        headers = {**self._headers, "Idempotency-Key": run.idempotency_key, "X-Attempt": str(run.attempt)}
        if run.batch_id:
            headers["X-Batch-Id"] = run.batch_id
        url = self._url.fill(run.content)
        if self._body:
            return url, headers, self._body.fill(run.content)
        return url, headers, to_json(run.content) if self._sends_content else None


@dataclass(repr=False)
class HttpTrigger:
    """Keep one for many runs: it parses its templates once."""

    url: str
    method: str
    headers: dict[str, str]
    body: Any
    client: Client

    @cached_property
    def _form(self) -> _RequestForm:
        return _RequestForm(self.url, self.method, self.headers, self.body)

    async def execute(self, run: Run) -> Outcome:
        try:
            form = self._form
            url, headers, body = form.fill(run)
            reply = await self.client.send(
                form.method, url, headers=headers, body=body, secret_headers=form.secret
            )
            if 200 <= reply.status < 300:
                return completed_output(reply.body, encoding=reply.encoding)
            return self._refusal(reply)
        except BusinessError as error:
            return failed(Ending.BUSINESS, str(error))
        except QueueControlError as error:
            return self._failed(Ending.APPLICATION, error.message)
        except Exception as error:
            return self._failed(Ending.APPLICATION, f"{type(error).__name__}: {error}")

    def _refusal(self, reply: Reply) -> Outcome:
        said = reply.text.strip()
        if 300 <= reply.status < 400 and "Location" in reply.headers:
            place = reply.headers["Location"].partition("?")[0]
            said = f"the redirect to {place} was not followed, since it would not repeat the request."
        message = f"{reply.status_line}: {said}" if said else reply.status_line
        if reply.status == 429:
            outcome = self._failed(Ending.THROTTLED, message)
            outcome.retry_after_ms = retry_after_ms(
                reply.headers.get("Retry-After"), reply.headers.get("Date")
            )
            return outcome
        ending = Ending.APPLICATION if reply.status in APPLICATION_STATUSES else Ending.BUSINESS
        return self._failed(ending, message)

    def _failed(self, ending: Ending, message: str) -> Outcome:
        return failed(ending, self.masked(message))

    def masked(self, message: str) -> str:
        """APIs often quote the key that they refuse, with or without its "Bearer"."""
        values = [value.strip() for name, value in self.headers.items() if name.lower() not in OPEN_HEADERS]
        secrets = {form for value in values for form in (value, value.rpartition(" ")[2])}
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= SHORTEST_SECRET:
                for spelling in (secret, secret.replace("/", "\\/"), repr(secret)[1:-1]):
                    message = message.replace(spelling, MASK)
        return message


def retry_after_ms(retry_after: str | None, date: str | None = None) -> int | None:
    """A date counts from the reply's own `Date`, so that the two clocks needn't agree."""
    if retry_after and re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        seconds = float(retry_after)
    elif moment := _http_date(retry_after):
        seconds = (moment - (_http_date(date) or datetime.now(UTC))).total_seconds()
    else:
        return None
    return round(min(max(seconds, 0), LONGEST_RETRY_AFTER_SECONDS) * 1000)


def _http_date(text: str | None) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text or "")
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
