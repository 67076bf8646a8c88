import pytest
from django.test import Client
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from opc_site import limits
from opc_site.teams.models import Token
from tests.support.api import api_for

pytestmark = pytest.mark.urls("tests.teams.api.routes")


def post_raw(api, body):
    return api.post("tokens/", body, content_type="application/json")


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic b3duZXI=", "Bearer \xff"])
def test_nothing_is_open_without_a_token(db, header):
    for route in ["team/", "schema/", "nowhere/"]:
        reply = Client().get(f"/api/v1/{route}", headers={"Authorization": header})
        assert (reply.status_code, reply["WWW-Authenticate"]) == (401, "Bearer")


def test_a_cookie_opens_the_schema_and_nothing_else(owner_client):
    assert owner_client.get("/api/v1/team/").status_code == 401
    assert owner_client.get("/api/v1/schema/").status_code == 200


def test_viewers_read_and_members_write(viewer, member):
    assert api_for(viewer).get("files/").status_code == 200
    assert api_for(viewer).post("act/").status_code == 403
    assert api_for(member).post("act/").status_code == 201


@pytest.mark.parametrize(
    ("error", "status", "body"),
    [
        ("field", 400, {"name": ["No."]}),
        ("plain", 400, {"non_field_errors": ["No."]}),
        ("conflict", 409, {"detail": "No."}),
        ("large", 413, {"detail": "No."}),
        ("often", 429, {"detail": "Request was throttled. Expected available in 3 seconds."}),
    ],
)
def test_a_refusal_by_a_service_gets_its_status(api, error, status, body):
    reply = api.post("act/", {"raise": error})
    assert (reply.status_code, reply.json()) == (status, body)


def test_an_unknown_route_is_a_json_404(api):
    for reply in [api.get("nowhere/"), api.post("tokens"), api.get("/api/v2/", HTTP_ACCEPT="text/html")]:
        assert reply.status_code == 404
        assert "schema" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not valid JSON"),
        (b'{"name": "\xff"}', "not valid JSON"),
        (rb'{"name": "\ud800"}', "not valid JSON"),
        (b'{"name": NaN}', "not valid JSON"),
        (b"[]", "JSON object"),
        (b"null", "JSON object"),
        (rb'{"x": [{"y": "\u0000"}]}', "NUL"),
        (rb'{"\u0000": 1}', "NUL"),
        pytest.param(b'{"x":' + b"[" * 500 + b"]" * 500 + b"}", "nested", id="deep"),
        pytest.param(b'{"x":' * 100_000, "not valid JSON", id="bottomless"),
    ],
)
def test_an_unusable_body_is_a_400_that_says_why(api, body, cause):
    reply = post_raw(api, body)
    assert reply.status_code == 400
    assert cause in reply.json()["detail"]


def test_a_byte_order_mark_wide_lists_and_an_escaped_backslash_are_fine(api):
    reply = post_raw(api, b"\xef\xbb\xbf" + rb'{"name": "\\u0000", "x": [' + b"[]," * 500 + b"[]]}")
    assert reply.json()["name"] == r"\u0000"


def test_a_body_past_the_limit_is_a_413(api):
    assert api.post("act/", {"text": "\x01" * limits.MESSAGE_BYTES}).status_code == 201
    assert api.post("act/", {"text": "x" * limits.JSON_BYTES}).status_code == 413


def test_nul_in_the_address_is_no_server_error(api):
    assert api.get("members/%00/").status_code == 404
    assert api.get("members/?cursor=%00").status_code == 400


def test_numbers_stay_exact_numbers(api):
    assert api.get("numbers/").content == b'{"n":0.00000012}'
    assert api.get("numbers/?huge=1").json() == {"n": 10**30}


def test_a_body_cannot_refer_to_another_teams_row(api, viewer, stranger):
    assert api.post("refer/", {"member": viewer.id}).json() == {"role": "viewer"}
    theirs, missing = (api.post("refer/", {"member": id}) for id in (stranger.id, "missing"))
    assert theirs.status_code == 400
    assert theirs.text.replace(stranger.id, "missing") == missing.text
    assert api.post("refer/", {"member": ["x"]}).status_code == 400


def test_pages_cover_every_row_once_with_one_query_each(api, owner, django_assert_num_queries):
    Token.objects.bulk_create(Token(member=owner, name="t", digest=str(n)) for n in range(1099))
    assert len(api.get("tokens/").json()["results"]) == 100
    with django_assert_num_queries(2):
        first = api.get("tokens/?limit=5000").json()
    Token.objects.filter(id=first["results"][-1]["id"]).delete()
    second = api.get(first["next"]).json()
    assert (len(first["results"]), len(second["results"]), second["next"]) == (1000, 100, None)
    assert len({row["id"] for row in first["results"] + second["results"]}) == 1100


def test_a_plain_list_is_paged_too(api):
    first = api.get("files/?limit=2").json()
    assert first["results"] == [{"path": "a"}, {"path": "b"}]
    assert api.get(first["next"]).json() == {"results": [{"path": "c"}, {"path": "d"}], "next": None}


@pytest.mark.parametrize("limit", ["0", "-1", "many", ""])
def test_a_bad_limit_is_refused(api, limit):
    assert list(api.get(f"tokens/?limit={limit}").json()) == ["limit"]


@pytest.mark.urls("opc_site.urls")
def test_the_schema_is_valid_and_describes_every_route(api):
    GENERATOR_STATS.reset()
    schema = api.get("schema/").json()
    validate_schema(schema)
    assert not GENERATOR_STATS, "drf-spectacular could not describe a route: see stderr"
    create = schema["paths"]["/api/v1/tokens/"]["post"]
    assert create["security"] == [{"token": []}]
    assert [parameter["name"] for parameter in create["parameters"]] == ["Idempotency-Key"]
