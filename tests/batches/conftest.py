import csv
import io
from ipaddress import ip_network

import pytest

from tests.recording_server import RecordingServer


def numbered(count):
    return "Number,Name\n" + "".join(f"{number},Row {number}\n" for number in range(count))


def rows_of(reply):
    return list(csv.reader(io.StringIO(reply.getvalue().decode("utf-8-sig"), newline="")))


@pytest.fixture
def api(api_as):
    return api_as("operator")


@pytest.fixture
def start(api, queue):
    """Starts a batch on `queue` and returns its path."""

    def start(text=None, **fields):
        reply = api.post(f"/queues/{queue.code}/batches", {"csvData": text or numbered(3), **fields})
        assert reply.status_code == 201, reply.content
        return f"/batches/{reply.json()['id']}"

    return start


@pytest.fixture
def server(settings):
    settings.QC_ALLOWED_NETWORKS = [ip_network("127.0.0.0/8")]
    with RecordingServer() as server:
        yield server
