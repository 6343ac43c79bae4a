import time


def wait_until(condition, what="", timeout=60):
    """Poll `condition` and return its first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Gave up after {timeout} s waiting for {what or condition}")
        time.sleep(0.05)
    return value
