from io import BytesIO
from urllib.parse import urlencode

import pytest
from django.db import OperationalError, connection

from opc_site import limits

pytestmark = [pytest.mark.django_db, pytest.mark.urls("tests.ui.sample_pages")]

HTMX = {"HX-Request": "true"}


def test_htmx_reloads_the_page_when_signed_out(client):
    assert client.get("/", headers=HTMX)["HX-Refresh"] == "true"


def test_role_that_is_too_low_is_explained(viewer_client):
    reply = viewer_client.post("/refuse/conflict/")
    assert reply.status_code == 403 and "Viewers can read" in reply.text


@pytest.mark.parametrize(
    ("kind", "status", "said"),
    [("invalid", 400, "Bad name."), ("conflict", 409, "This run has ended."), ("large", 413, "Too much.")],
)
def test_refusal_by_a_service_is_a_page_or_a_toast(member_client, kind, status, said):
    page, toast = (member_client.post(f"/refuse/{kind}/", headers=headers) for headers in ({}, HTMX))
    assert page.status_code == toast.status_code == status
    assert said in page.text and said in toast.text
    assert toast["HX-Retarget"] == "#toasts" and "<html" not in toast.text


def test_refusal_by_a_service_lands_on_the_form(member_client):
    assert member_client.get("/").context["form"].errors == {
        "name": ["Bad name."],
        "__all__": ["Bad slug.", "This run has ended.", "Too much."],
    }


def test_longest_message_fits_a_form_however_it_is_escaped(member_client):
    text = "\r\n" * limits.MESSAGE_BYTES
    reply = member_client.post("/echo/", urlencode({"text": text}), "application/x-www-form-urlencoded")
    assert reply.content == text.encode()


def test_form_past_the_limit_is_refused_with_the_remedy(member_client):
    reply = member_client.post("/echo/", {"text": "a" * (limits.FORM_BYTES + 1)})
    assert reply.status_code == 413 and "as a file" in reply.text
    reply = member_client.post("/echo/", {"files": [BytesIO(b"a") for _ in range(limits.FORM_FILES + 1)]})
    assert reply.status_code == 413 and "smaller groups" in reply.text


@pytest.mark.parametrize("path", ["/", "/sign-in/", "/admin/", "/nothing/"])
def test_every_page_has_the_security_headers(operator_client, path):
    reply = operator_client.get(path)
    policy = reply["Content-Security-Policy"]
    assert "default-src 'self';" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert (reply["X-Content-Type-Options"], reply["Referrer-Policy"]) == ("nosniff", "same-origin")


def test_unknown_host_is_told_about_the_setting_but_health_checks_pass(client):
    reply = client.get("/sign-in/", headers={"Host": "opc.example.com"})
    assert reply.status_code == 400 and "OPC_URL" in reply.text
    assert client.get("/healthz", headers={"Host": "opc.example.com"}).status_code == 200


def test_health_check_fails_when_the_database_does(client):
    def unreachable(*query):
        raise OperationalError("connection refused")

    with connection.execute_wrapper(unreachable):
        assert client.get("/healthz").status_code == 503
