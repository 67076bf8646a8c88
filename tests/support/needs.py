import os

import pytest


def need(available, reason):
    """Skips on a machine that lacks something. In CI nothing may be missing, so there it fails."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
