import time


def eventually(condition, *, timeout=20, what=""):
    """Returns the first truthy value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {timeout} s for {what or condition}"
        time.sleep(0.02)
    return value
