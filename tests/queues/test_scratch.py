import io
import random
import tempfile
from ipaddress import ip_network

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from queues import scratch
from tests.recording_server import RecordingServer

SECRET = b"zqSecretqz"


@pytest.fixture
def on_disk(monkeypatch, tmp_path):
    """What each temporary file held, kept after it is closed."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(
        scratch,
        "TemporaryFile",
        lambda **options: tempfile.NamedTemporaryFile(delete=False, **options),  # noqa: SIM115
    )
    return lambda: [path.read_bytes() for path in tmp_path.iterdir() if path.is_file()]


def test_a_scratch_file_reads_back_from_any_place_and_is_unreadable_on_disk(on_disk):
    data = SECRET * 20_000 + random.Random(1).randbytes(100_001)
    with scratch.scratch_file() as file:
        file.writelines(data[start : start + 7001] for start in range(0, len(data), 7001))
        assert file.seek(0, io.SEEK_END) == len(data)
        for start in (250_003, 0, 65_537, len(data) - 5, 17):
            file.seek(start)
            assert file.read(70_000) == data[start : start + 70_000]
    [stored] = on_disk()
    assert (len(stored), SECRET in stored) == (len(data), False)


def test_a_large_upload_and_a_fetched_file_arrive_whole_and_are_unreadable_on_disk(
    api_as, queue, on_disk, settings
):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE, settings.QC_ALLOWED_NETWORKS = 100, [ip_network("127.0.0.1")]
    api, path, rows = api_as("operator"), f"/queues/{queue.code}/batches", b"A\n" + (SECRET + b"\n") * 50
    uploaded = api.client.post(f"/api{path}", {"file": SimpleUploadedFile("rows.csv", rows)})
    with RecordingServer() as server:
        server.reply("*", body=rows)
        fetched = api.post(path, {"csvUrl": server.url()})

    assert [reply.json()["rows"] for reply in (uploaded, fetched)] == [50, 50]
    assert [(len(stored), SECRET in stored) for stored in on_disk()] == [(len(rows), False)] * 2
