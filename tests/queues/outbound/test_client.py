import asyncio
import gzip
import io
import itertools
import threading
from ipaddress import ip_network

import pytest

from queues.errors import Invalid, TooLarge
from queues.outbound.client import Client, Unreachable, download
from tests.recording_server import RecordingServer, Reply

LOOPBACK = [ip_network("127.0.0.1")]


@pytest.fixture
def server():
    with RecordingServer() as server:
        yield server


@pytest.fixture
def other():
    with RecordingServer() as server:
        yield server


def send(url, *, method="POST", networks=LOOPBACK, exempt=False, times=1, **options):
    async def scenario():
        async with Client(networks, exempt) as client:
            return [await client.send(method, url, **options) for _ in range(times)][-1]

    return asyncio.run(scenario())


def downloaded(url, *, networks=LOOPBACK, timeout=30):
    file = io.BytesIO()
    download(url, file, networks, 1000, timeout)
    return file.getvalue()


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test", "[::ffff:127.0.0.1]"])
def test_a_private_address_is_never_connected_to(server, names, host):
    names["inside.test"] = ["127.0.0.1"]
    with pytest.raises(Unreachable, match="QC_ALLOWED_NETWORKS"):
        send(f"http://{host}:{server.port}/", networks=[])
    assert server.requests == []


def test_only_the_allowed_addresses_of_a_name_are_used(server, names):
    names["moving.test"] = ["127.0.0.1"]
    assert send(f"http://moving.test:{server.port}/").status == 200
    with RecordingServer("127.0.0.2") as refused:
        names["moving.test"] = ["127.0.0.2"]
        with pytest.raises(Unreachable, match=r"127\.0\.0\.2 is not a public address"):
            send(f"http://moving.test:{refused.port}/")
        assert refused.requests == []


def test_an_exemption_covers_the_saved_server_and_not_where_it_redirects(server, other):
    server.reply("/near", status=307, headers={"Location": "/end"})
    server.reply("/far", status=307, headers={"Location": other.url()})
    assert send(server.url("/near"), networks=[], exempt=True).status == 200
    with pytest.raises(Unreachable, match="QC_ALLOWED_NETWORKS"):
        send(server.url("/far"), networks=[], exempt=True)
    assert other.requests == []


def test_a_redirect_repeats_the_request_and_leaves_secrets_behind(server, other):
    server.reply("/a", status=308, headers={"Location": "/b"})
    server.reply("/b", status=307, headers={"Location": other.url("/c?signature=a%2Fb%7E")})
    send(server.url("/a"), body=b"x", headers={"X-Key": "k", "X-Open": "o"}, secret_headers={"X-Key"})
    assert server.received("/b")[0].headers["X-Key"] == "k"
    [last] = other.requests
    assert (last.method, last.target, last.body) == ("POST", "/c?signature=a%2Fb%7E", b"x")
    assert (last.headers.get("X-Key"), last.headers["X-Open"]) == (None, "o")


@pytest.mark.parametrize(("location", "cause"), [("/", "more than 5"), ("mailto:x", "not an HTTP URL")])
def test_a_redirect_that_leads_nowhere_is_an_error(server, location, cause):
    server.reply("/", status=307, headers={"Location": location})
    with pytest.raises(Unreachable, match=cause):
        send(server.url())


def test_cookies_are_not_kept(server, names):
    names["api.test"] = ["127.0.0.1"]
    server.reply("/", headers={"Set-Cookie": "session=1"})
    send(f"http://api.test:{server.port}/", times=2)
    assert "Cookie" not in server.requests[1].headers


def test_a_request_is_not_sent_again_when_its_connection_drops(server):
    server.reply("/", Reply(), Reply(drop=True), Reply())
    with pytest.raises(Unreachable, match="broke"):
        send(server.url(), method="PUT", times=2)
    assert len(server.requests) == 2


def test_a_download_follows_redirects_under_the_address_rule(server):
    server.reply("/link", status=302, headers={"Location": "/file"})
    server.reply("/file", body=b"x" * 1000)
    assert downloaded(server.url("/link")) == b"x" * 1000
    with pytest.raises(Invalid, match="QC_ALLOWED_NETWORKS"):
        downloaded(server.url("/link"), networks=[])


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body=b"x" * 1001),
        Reply(body=itertools.repeat(b"x" * 100)),
        Reply(body=gzip.compress(b"x" * 500_000), headers={"Content-Encoding": "gzip"}),
    ],
)
def test_a_download_over_the_limit_is_refused(server, reply):
    server.reply("/", reply)
    with pytest.raises(TooLarge, match="1,000 bytes"):
        downloaded(server.url())


def test_a_download_that_hangs_fails_or_breaks_off_is_refused(server):
    server.reply("/hangs", until=threading.Event())
    server.reply("/fails", status=404)
    server.reply("/breaks", body=iter([b"a,b\n"]), drop=True)
    with pytest.raises(Invalid, match=r"0\.05 seconds"):
        downloaded(server.url("/hangs"), timeout=0.05)
    with pytest.raises(Invalid, match="HTTP 404"):
        downloaded(server.url("/fails"))
    with pytest.raises(Invalid, match="broke"):
        downloaded(server.url("/breaks"))
