"""The one message that workers get: "there is work". Losing or repeating it does no harm."""

import logging

from django.core.cache import cache

from config.celery import app

logger = logging.getLogger(__name__)

PENDING = "wake-up-pending"
RESEND_AFTER_SECONDS = 2
# A drain waits for work that is due this soon. Upkeep announces what is due later.
SOON_MS = 1500


def wake_workers() -> None:
    try:
        if cache.add(PENDING, True, RESEND_AFTER_SECONDS):
            app.send_task("queues.drain")
    except Exception as error:
        logger.warning("The broker is unreachable, so work waits until it is back: %s", error)


def acknowledge() -> None:
    """Call before looking for work, so that what arrives afterwards sends a new message."""
    try:
        cache.delete(PENDING)
    except Exception as error:
        logger.warning("The cache is unreachable: %s", error)
