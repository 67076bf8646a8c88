pytest_plugins = [
    "tests.support.people",
]
