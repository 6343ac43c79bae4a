from ipaddress import ip_network

import pytest

from queues.models import Queue, Trigger
from queues.operations.install import register_declared_triggers
from tests.access.world import World
from tests.recording_server import RecordingServer


@pytest.fixture
def furnish(driver, advance, settings):
    """furnish("hush") is a World. The one marked `default` has the default queue and the sample trigger."""
    settings.QC_ALLOWED_NETWORKS = [ip_network("127.0.0.1/32")]

    def create(word, default=False):
        world = World(word, driver, advance, server)
        if default:
            register_declared_triggers()
            queue = Queue.objects.get(code=world["queue"])
            Queue.objects.filter(pk=queue.pk).update(is_default=True)
            Trigger.objects.exclude(kind="http").update(folder=queue.folder)
        return world

    with RecordingServer() as server:
        yield create
