pytest_plugins = [
    "tests.support.api",
    "tests.support.people",
    "tests.support.tool_calls",
    "tests.support.model_server",
    "tests.support.mcp_servers",
    "tests.support.browser",
    "tests.support.server",
    "tests.support.runs",
    "tests.support.company",
    "tests.support.worker",
    "tests.live.stage",
]
