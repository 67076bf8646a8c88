"""Empties the database after a test that commits, and picks the tests for a second kind of database."""

import pytest
from django.db import connection, transaction
from django.test import TransactionTestCase

KEPT = ("django_content_type", "auth_permission")
# These use the database only as other tests do, and what they show takes long.
ABOUT_SOMETHING_ELSE = (
    "test_real_model.py",
    "test_real_programs.py",
    "tests/access/test_routes.py",
    "tests/benchmarks/",
    "tests/cli/test_installed.py",
    "tests/llm/embedded/",
    "tests/operations/test_deployment.py",
    "tests/tools/mcp/test_client.py",
    "tests/tools/mcp/test_tools.py",
    "tests/tools/shell/",
    "tests/worker/external/test_lives.py",
)


def pytest_addoption(parser):
    about = "leave out the tests to which the kind of database makes no difference"
    parser.addoption("--second-database", action="store_true", help=about)


def pytest_collection_modifyitems(config, items):
    if config.getoption("second_database"):
        config.hook.pytest_deselected(items=[item for item in items if _is_the_same_on_both(item)])
        items[:] = [item for item in items if not _is_the_same_on_both(item)]


def _is_the_same_on_both(item):
    return "browser" in item.fixturenames or any(part in item.nodeid for part in ABOUT_SOMETHING_ELSE)


def _empty_tables(_case):
    """Django's flush makes every permission again, which takes longer than most tests."""
    tables = set(connection.introspection.django_table_names(only_existing=True)).difference(KEPT)
    with transaction.atomic(), connection.cursor() as cursor:
        for table in sorted(tables):
            cursor.execute(f'DELETE FROM "{table}"')


@pytest.fixture(scope="session", autouse=True)
def _quick_flush():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", _empty_tables)
        yield
