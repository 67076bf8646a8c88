import re

import pytest
from django.utils.translation import get_language

from opc_site.engine.funding import set_team_budget
from tests.support.runs import ask, pending

CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}


def language_of(response):
    return re.search(r'<html lang="([^"]*)"', response.text)[1]


@pytest.mark.parametrize(
    ("asked", "language", "heading"),
    [
        ("zh-CN,zh;q=0.9", "zh-hans", "登录 OPC"),
        ("zh-TW", "zh-hans", "登录 OPC"),
        ("en-GB,zh;q=0.5", "en", "Sign in to OPC"),
        ("fr", "en", "Sign in to OPC"),
        (";;q=x", "en", "Sign in to OPC"),
    ],
)
def test_a_page_follows_the_browser(client, owner, asked, language, heading):
    page = client.get("/sign-in/", headers={"Accept-Language": asked})
    assert language_of(page) == language and heading in page.text
    assert "Accept-Language" in page["Vary"]
    assert get_language() == "en"


def test_an_accounts_choice_comes_before_the_browser(viewer_client, owner_client):
    def choose(language):
        return viewer_client.post("/settings/account/language/", {"language": language}, follow=True)

    assert "更改密码" in choose("zh-hans").text
    assert language_of(owner_client.get("/")) == "en"
    assert choose("tlh").status_code == 400
    assert language_of(viewer_client.get("/")) == "zh-hans"
    choose("en")
    assert language_of(viewer_client.get("/", headers=CHINESE)) == "en"
    choose("")
    assert language_of(viewer_client.get("/", headers=CHINESE)) == "zh-hans"


@pytest.mark.parametrize("path", ["/api/v1/agents/", "/v1/models", "/mcp"])
def test_programs_are_answered_in_english(client, db, path):
    reply = client.post(path, {}, content_type="application/json", headers=CHINESE)
    assert reply.status_code == 401 and "Send a token" in reply.text


def test_a_checkpoint_is_stored_in_english_and_drawn_in_its_readers_language(
    worker, team, owner_client, roundtable
):
    set_team_budget(team=team, budget_tokens=10, budget_usd=None)
    checkpoint = pending(ask(roundtable()), "budget")
    assert checkpoint.prompt.endswith(". Raise the budget to go on.")
    for path in (f"/sessions/{checkpoint.run.session_id}/", "/inbox/"):
        page = owner_client.get(path, headers=CHINESE).text
        assert re.search(r"10 token 中已用 0，这次调用可能需要 [\d,]+。 提高预算即可继续。", page)
