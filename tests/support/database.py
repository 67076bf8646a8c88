"""Empties the database after a test that commits, and picks the tests for a second kind of database."""

import pytest
from django.db import connection, transaction
from django.test import TransactionTestCase

KEPT = ("django_content_type", "auth_permission")
MOSTLY_ABOUT_SOMETHING_ELSE = (
    "test_real_model.py",
    "tests/access/",
    "tests/benchmarks/",
    "tests/cli/test_accounts.py",
    "tests/cli/test_installed.py",
    "tests/cli/test_run.py",
    "tests/cli/test_serving.py",
    "tests/clients/",
    "tests/company/exchange/",
    "tests/company/test_scale.py",
    "tests/engine/rewind/test_every_turn.py",
    "tests/live/test_bodies.py",
    "tests/live/test_slow_download.py",
    "tests/llm/",
    "tests/operations/test_deployment.py",
    "tests/operations/test_sso.py",
    "tests/tools/",
    "tests/ui/",
    "tests/worker/external/",
)


def pytest_addoption(parser):
    about = "leave out the tests that depend least on the kind of database"
    parser.addoption("--second-database", action="store_true", help=about)


def pytest_collection_modifyitems(config, items):
    if config.getoption("second_database"):
        config.hook.pytest_deselected(items=[item for item in items if _runs_once(item)])
        items[:] = [item for item in items if not _runs_once(item)]


def _runs_once(item):
    return "browser" in item.fixturenames or any(part in item.nodeid for part in MOSTLY_ABOUT_SOMETHING_ELSE)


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
