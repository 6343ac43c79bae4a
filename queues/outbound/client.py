"""The one HTTP client, for triggers, webhooks and files given by URL."""

import asyncio
import os
import socket
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import IO, Any, Self

import aiohttp
from yarl import URL

from queues import limits
from queues.errors import Invalid, TooLarge
from queues.limits import RESULT_BYTES
from queues.outbound.addresses import Networks, is_allowed, parse_url, refusal

CONNECT_SECONDS = 30
# Below the shortest common server setting (gunicorn's 2 s): a request sent on a connection that
# the server is just closing fails, and can't safely be repeated.
KEEPALIVE_SECONDS = 1.5


class Unreachable(Invalid):
    """No whole reply came. The message names the host, and never the path, query or headers."""


@dataclass(slots=True)
class Reply:
    status: int
    reason: str
    headers: Mapping[str, str]
    body: bytes
    encoding: str

    @property
    def text(self) -> str:
        return self.body.decode(self.encoding, "backslashreplace")

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {self.reason}".strip()


class Client:
    """Build it inside a running loop. The caller sets the time limit, by cancelling.

    `exempt` lifts the address rule for the host that a request names, not for those it redirects to.
    """

    def __init__(self, allowed_networks: Networks, exempt: bool = False) -> None:
        self._allowed_networks = allowed_networks
        self._checked = _session(self._checked_socket)
        self._first = _session(None) if exempt else self._checked

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._first.close()
        await self._checked.close()

    async def send(
        self,
        method: str,
        url: str | URL,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        secret_headers: Collection[str] = (),
        limit: int = RESULT_BYTES,
    ) -> Reply:
        """Raise Unreachable, or return the reply. A body over `limit` ends after `limit + 1` bytes."""
        target = url if isinstance(url, URL) else parse_url(url)
        try:
            async with await self._open(method, target, headers or {}, body, secret_headers) as response:
                received = bytearray()
                while len(received) <= limit and (chunk := await response.content.readany()):
                    received += chunk
                del received[limit + 1 :]
                encoding = _encoding(response)
                return Reply(
                    response.status, response.reason or "", response.headers, bytes(received), encoding
                )
        except aiohttp.ClientError as error:
            raise _unreachable(target, error) from None

    async def save(self, url: str, file: IO[bytes], max_bytes: int) -> None:
        """GET `url` into `file`. The limit counts bytes after decompression."""
        target = parse_url(url)
        too_large = TooLarge(f"The file at {target.host} is larger than the limit of {max_bytes:,} bytes.")
        try:
            async with await self._open("GET", target, {}, None, ()) as response:
                if response.status != 200:
                    raise Invalid(f"{target.host} answered HTTP {response.status} instead of the file.")
                if (response.content_length or 0) > max_bytes:
                    raise too_large
                size = 0
                async for chunk in response.content.iter_any():
                    size += len(chunk)
                    if size > max_bytes:
                        raise too_large
                    file.write(chunk)
        except aiohttp.ClientError as error:
            raise _unreachable(target, error) from None

    async def _open(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes | None, secret: Collection[str]
    ) -> aiohttp.ClientResponse:
        """Follow only redirects that repeat the request: aiohttp would turn a POST into a GET."""
        session = self._first
        for _ in range(limits.REDIRECTS + 1):
            response = await session.request(method, url, headers=headers, data=body, allow_redirects=False)
            repeats = response.status in (307, 308) or (
                response.status in (301, 302, 303) and method in ("GET", "HEAD")
            )
            if not repeats or "Location" not in response.headers:
                return response
            response.release()
            previous, url = url, _redirected(url, response.headers["Location"])
            if not _same_server(previous, url):
                session = self._checked
                headers = {name: value for name, value in headers.items() if name not in secret}
        raise Unreachable(f"{url.host} redirected more than {limits.REDIRECTS} times.")

    def _checked_socket(self, address_info: Any) -> socket.socket:
        # Every connection passes here with its final address, however the URL spelled the host.
        family, kind, protocol, _, (address, *_) = address_info
        if not is_allowed(address, self._allowed_networks):
            raise OSError(refusal(address))
        return socket.socket(family, kind, protocol)


def download(url: str, file: IO[bytes], allowed_networks: Networks, max_bytes: int, timeout: float) -> None:
    """Write the file at `url` to `file` within `timeout` seconds, or raise Invalid or TooLarge."""

    async def save() -> None:
        async with Client(allowed_networks) as client, asyncio.timeout(timeout):
            await client.save(url, file, max_bytes)

    try:
        asyncio.run(save())
    except TimeoutError:
        raise Unreachable(f"The download did not finish within the limit of {timeout:g} seconds.") from None


def _session(socket_factory: aiohttp.SocketFactoryType | None) -> aiohttp.ClientSession:
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(
            limit=0, socket_factory=socket_factory, keepalive_timeout=KEEPALIVE_SECONDS
        ),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS),
        headers={"User-Agent": "queue-control"},
    )
    # One attempt is one request. aiohttp would send a PUT or DELETE again when the connection drops.
    session._retry_connection = False
    return session


def _redirected(url: URL, location: str) -> URL:
    try:
        # Signed download links break when they are quoted afresh.
        target = url.join(URL(location, encoded=location.isascii() and " " not in location))
        parse_url(str(target))
    except (ValueError, Invalid):
        raise Unreachable(f"{url.host} redirected to something that is not an HTTP URL.") from None
    return target


def _same_server(old: URL, new: URL) -> bool:
    upgraded = (old.scheme, old.port, new.scheme, new.port) == ("http", 80, "https", 443)
    return old.raw_host == new.raw_host and (upgraded or (old.scheme, old.port) == (new.scheme, new.port))


def _encoding(response: aiohttp.ClientResponse) -> str:
    charset = response.charset or "utf-8"
    try:
        b"?".decode(charset, "backslashreplace")
    except (LookupError, ValueError):
        return "utf-8"
    return charset


def _unreachable(url: URL, error: aiohttp.ClientError) -> Unreachable:
    """aiohttp's own texts can hold the whole URL, and with it a key in the query."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        fault = getattr(error.certificate_error, "verify_message", "").rstrip(".")
        return Unreachable(
            f"The certificate of {error.host}:{error.port} is not trusted: {fault}. "
            "To trust a private authority, name its certificate in SSL_CERT_FILE."
        )
    if isinstance(error, aiohttp.ClientSSLError):
        return Unreachable(f"Could not set up HTTPS with {error.host}:{error.port}. Is it an HTTPS port?")
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = error.os_error
        reason = os.strerror(cause.errno) if isinstance(cause, ConnectionError) and cause.errno else cause
        return Unreachable(f"Could not connect to {error.host}:{error.port}: {reason}")
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return Unreachable(f"Could not connect to {url.host} within {CONNECT_SECONDS} seconds.")
    if isinstance(error, aiohttp.InvalidURL):
        return Unreachable(
            f"A URL of {url.host} is not valid: {error.description or 'it names no usable host'}"
        )
    if isinstance(error, aiohttp.ClientResponseError):
        return Unreachable(f"The reply from {url.host} is not valid HTTP.")
    return Unreachable(f"The connection to {url.host} broke before the reply was complete.")
