from tests.harness.waiting import wait_until

__all__ = ["wait_until"]
