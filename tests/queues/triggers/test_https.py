import os
import ssl
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from queues.triggers.outcome import Ending
from tests.queues.triggers.test_http import execute
from tests.recording_server import RecordingServer

# Trusted certificates are read once, as the process starts.
RUN_EACH = """
import sys
from tests.queues.triggers.test_http import execute
for outcome in map(execute, sys.argv[1:]):
    print(outcome.ending, outcome.message or outcome.result.decode())
"""


class EchoKey(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        key = self.headers["Authorization"].encode()
        self.server.keys.append(key)
        self.send_response(200)
        self.send_header("Content-Length", str(len(key)))
        self.end_headers()
        self.wfile.write(key)


def self_signed(address, days_left):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN=Test {x509.random_serial_number()}")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=9))
        .not_valid_after(now + timedelta(days=days_left))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return certificate.public_bytes(Encoding.PEM), private


@pytest.fixture
def serve(tmp_path):
    servers = []

    def serve(certified="127.0.0.1", days_left=1):
        certificate, key = self_signed(certified, days_left)
        (tmp_path / "server.pem").write_bytes(certificate + key)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / "server.pem")
        server = HTTPServer(("127.0.0.1", 0), EchoKey)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url, server.certificate = f"https://127.0.0.1:{server.server_port}/", certificate
        server.keys = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def test_an_untrusted_certificate_fails_the_run_before_the_key_is_sent(serve):
    server = serve()
    outcome = execute(server.url)
    assert (outcome.ending, server.keys) == (Ending.APPLICATION, [])
    assert f"certificate of 127.0.0.1:{server.server_port} is not trusted: self-signed" in outcome.message
    assert "SSL_CERT_FILE" in outcome.message


def test_a_trusted_certificate_works_while_it_is_valid_and_for_its_own_host(serve, tmp_path):
    servers = [serve(), serve(days_left=-1), serve(certified="127.0.0.2")]
    (tmp_path / "trusted.pem").write_bytes(b"".join(server.certificate for server in servers))
    good, expired, misnamed = subprocess.check_output(
        [sys.executable, "-c", RUN_EACH, *(server.url for server in servers)],
        env={**os.environ, "SSL_CERT_FILE": str(tmp_path / "trusted.pem")},
        cwd=Path(__file__).parents[3],
        text=True,
    ).splitlines()

    assert good == 'completed "Bearer test/key-1234"'
    assert expired.startswith("application") and "has expired" in expired
    assert misnamed.startswith("application") and "not valid for '127.0.0.1'" in misnamed
    assert [len(server.keys) for server in servers] == [1, 0, 0]


def test_a_port_that_speaks_plain_http_is_named_as_the_cause():
    with RecordingServer() as server:
        outcome = execute(server.url().replace("http:", "https:"))
    assert outcome.message == f"Could not set up HTTPS with 127.0.0.1:{server.port}. Is it an HTTPS port?"
