pytest_plugins = [
    "tests.support.api",
    "tests.support.people",
    "tests.support.browser",
]
