"""Rules that hold on every route. The routes are read from the OpenAPI document, so a new one is covered."""

import re

import pytest
from django.db import transaction
from drf_spectacular.generators import SchemaGenerator

from opc_site.engine.controls import stop_run
from opc_site.engine.files import upload_file
from opc_site.engine.models import Allowance, Session
from opc_site.engine.saved import save_settings
from tests.support.api import api_for
from tests.support.runs import ask

OURS = re.compile(r"/api/v1/(sessions|runs|turns|checkpoints|saved-roundtables|team/budget)/")


@pytest.fixture(scope="module")
def operations():
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    return [(method, path) for path, methods in paths.items() if OURS.match(path) for method in methods]


@pytest.fixture
def run(roundtable):
    return stop_run(run=ask(roundtable("a")), by=None)


@pytest.fixture
def routes(operations, run, team):
    """Each operation with the team's own objects in its path, and the same path with none."""
    session = run.session
    [version] = upload_file(session=session, name="a.txt", chunks=[b"a"], by=None)
    save_settings(team=team, slug="ours", name="Ours", mode="roundtable", settings={"manager": "a"})
    objects = {
        "sessions": session.id,
        "runs": run.id,
        "turns": run.turns.get().id,
        "checkpoints": run.checkpoints.get().id,
        "allowances": Allowance.objects.create(session=session, tool="write_file").id,
        "versions": version.id,
        "files": "a.txt",
        "saved-roundtables": "ours",
    }
    return [
        (
            method,
            re.sub(r"([\w-]+)/{\w+}", lambda at: f"{at[1]}/{objects[at[1]]}", path),
            re.sub("[{}]", "", path),
        )
        for method, path in operations
    ]


def test_viewers_read_everything_and_write_nothing(routes, viewer):
    api = api_for(viewer)
    assert len(routes) > 35
    for method, path, _absent in routes:
        assert api.generic(method, path).status_code == (200 if method == "get" else 403), (method, path)


def test_another_teams_objects_answer_as_ones_that_do_not_exist(routes, run, stranger):
    api = api_for(stranger)
    for method, path, absent in routes:
        theirs, nobodys = api.generic(method, path), api.generic(method, absent)
        if path != absent:
            assert (theirs.status_code, theirs.content) == (404, nobodys.content), (method, path)
        assert run.session_id.encode() not in theirs.content
    for path in ("checkpoints/", f"runs/?session={run.session_id}"):
        assert api.get(path).json()["results"] == []


def test_another_teams_objects_cannot_be_reached_through_ones_own(routes, stranger):
    api = api_for(stranger)
    for field, body in {
        "seats": {"mode": "roundtable", "seats": ["a"]},
        "manager": {"mode": "roundtable", "manager": "a"},
        "saved": {"saved": "ours"},
    }.items():
        assert list(api.post("sessions/", body).json()) == [field]
    assert api.post("saved-roundtables/", {"slug": "s", "settings": {"seats": ["a"]}}).status_code == 400

    theirs = Session.objects.get().id
    own = api.post("sessions/", {"mode": "roundtable", "manager": "opc-moderator"}).json()["id"]
    for method, path, _absent in routes:
        if re.search("/(versions|allowances|files)/.", path):
            assert api.generic(method, path.replace(theirs, own)).status_code == 404, path


FIELDS = [
    *("mode", "saved", "seats", "manager", "title", "write_policy", "budget_tokens", "budget_usd"),
    *("max_calls", "seat_timeout_seconds", "text", "work_item", "decision", "slug", "name", "settings"),
]
GOOD = {"mode": "roundtable", "manager": "a", "text": "Go.", "slug": "new", "settings": {"manager": "a"}}
ODD = [None, True, -1, 2**63, 1e308, "", "é" * 300, [[]], {"a": {}}]


def test_no_odd_value_in_a_body_is_a_server_error(routes, api):
    for method, path, _absent in routes:
        if method in ("get", "delete", "put") or re.search("/(runs|files|archive|restore)/", path):
            continue
        # A fork needs a finished turn, so its own tests send it these values.
        if path.endswith("/fork/"):
            continue
        for body in (GOOD | {field: value} for field in FIELDS for value in ODD):
            with transaction.atomic():
                assert getattr(api, method)(path, body).status_code in (200, 201, 202, 400), (path, body)
                transaction.set_rollback(True)
