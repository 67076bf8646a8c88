import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from opc_site.teams.models import IdempotencyKey
from tests.support.api import api_for
from tests.support.people import client_for
from tests.teams.api.routes import Act, effects

pytestmark = pytest.mark.urls("tests.teams.api.routes")
KEY = {"HTTP_IDEMPOTENCY_KEY": "key-1"}


def at_once(send, clients):
    def run(client):
        try:
            return send(client)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(clients)) as pool:
        return list(pool.map(run, clients))


def test_a_repeat_has_no_effect_and_gets_the_first_reply(api):
    first, again = api.post("act/", {"a": 1, "b": 2}, **KEY), api.post("act/", {"b": 2, "a": 1}, **KEY)
    assert (again.status_code, again.json()) == (201, first.json())
    assert again["Idempotent-Replayed"] == "true"
    assert effects() == 1


def test_simultaneous_repeats_have_one_effect_and_one_reply(transactional_db, owner, monkeypatch):
    monkeypatch.setattr(Act, "barrier", Barrier(6))
    replies = at_once(lambda api: api.post("act/", **KEY), [api_for(owner) for _ in range(6)])
    assert {(reply.status_code, reply.json()["effect"]) for reply in replies} == {(201, "effect")}
    assert effects() == 1


def test_slow_work_runs_outside_the_transaction_and_not_for_a_repeat(transactional_db, api, monkeypatch):
    monkeypatch.setattr(Act, "prepared", [])
    api.post("act/", **KEY)
    api.post("act/", **KEY)
    assert Act.prepared == [False]


def test_a_key_cannot_be_used_for_another_request(api):
    api.post("act/", {"name": "a"}, **KEY)
    assert api.post("act/", {"name": "b"}, **KEY).status_code == 409
    assert api.post("tokens/", {"name": "a"}, **KEY).status_code == 409
    assert effects() == 1


def test_keys_belong_to_one_member(api, member):
    assert api.post("act/", **KEY).json() != api_for(member).post("act/", **KEY).json()


@pytest.mark.parametrize("failure", [{"raise": "conflict"}, {"status": 409}])
def test_an_error_undoes_the_effect_and_leaves_the_key_free(api, failure):
    assert api.post("act/", failure, **KEY).status_code == 409
    assert effects() == 0
    assert api.post("act/", **KEY).status_code == 201


def test_an_upload_is_known_by_its_content(api):
    def upload(content):
        return api.post("act/", {"file": SimpleUploadedFile("a.txt", content)}, format="multipart", **KEY)

    assert upload(b"one").json() == upload(b"one").json() == {"effect": "effect", "file": "one"}
    assert upload(b"two").status_code == 409


def test_a_stored_reply_hides_its_secret(api):
    token = api.post("tokens/", {"name": "a"}, **KEY).json()["token"]
    assert token not in str(IdempotencyKey.objects.values().get())
    assert api.post("tokens/", {"name": "a"}, **KEY).json()["token"] == token


@pytest.mark.parametrize(("hours", "expected"), [(23, 1), (26, 2)])
def test_keys_last_a_day(api, hours, expected):
    api.post("act/", **KEY)
    IdempotencyKey.objects.update(created_at=timezone.now() - timedelta(hours=hours))
    api.post("act/", **KEY)
    assert (effects(), IdempotencyKey.objects.count()) == (expected, 1)


def test_a_request_without_a_key_pays_nothing(api):
    with CaptureQueriesContext(connection) as queries:
        api.post("act/")
        api.post("act/")
    assert not re.search("idempotency|SAVEPOINT", str(queries.captured_queries))
    assert effects() == 2


def form_of(client):
    return dict([re.search('name="(.*)" value="(.*)"', client.get("/page/").text).groups()])


def test_a_double_click_has_one_effect(transactional_db, owner):
    clients = [client_for(owner), client_for(owner)]
    form = form_of(clients[0])
    replies = at_once(lambda client: client.post("/page/", form), clients)
    assert [(reply.status_code, reply["Location"]) for reply in replies] == [(302, "/effect/")] * 2
    assert effects() == 1


def test_a_changed_form_and_a_fresh_form_are_new_requests(owner_client):
    form = form_of(owner_client)
    for sent in [form, {**form, "text": "changed"}, form_of(owner_client)]:
        owner_client.post("/page/", sent)
    assert effects() == 3
