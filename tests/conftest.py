pytest_plugins = [
    "tests.support.people",
    "tests.support.browser",
]
