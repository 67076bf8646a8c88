import gc
import signal

# A shell starts background jobs with Ctrl-C ignored, which the processes that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = [
    "tests.support.api",
    "tests.support.database",
    "tests.support.people",
    "tests.support.tool_calls",
    "tests.support.model_server",
    "tests.support.mcp_servers",
    "tests.support.browser",
    "tests.support.server",
    "tests.support.runs",
    "tests.support.company",
    "tests.company.staging",
    "tests.support.worker",
    "tests.live.stage",
    "tests.company.held_board",
]


def pytest_collection_finish():
    """Otherwise every full collection would walk through all the modules that the tests import."""
    gc.freeze()
    gc.set_threshold(10_000)
