import pytest
from django.urls import reverse

from opc_site.agents.models import Agent, Program
from opc_site.cli.diagnosis import examine
from tests.support.api import api_for
from tests.support.runs import hire

NEW = {"slug": "new", "name": "New", "instructions": "Work."}


@pytest.fixture(autouse=True)
def programs(db):
    Program.objects.create(slug="here", name="Here", command="true")
    Program.objects.create(slug="gone", name="Gone", command="no-such-program --acp")


def test_only_an_operator_can_choose_a_program_and_anyone_can_keep_or_drop_it(api, operator, team):
    assert api.post("agents/", {**NEW, "runner": "here"}).status_code == 403
    assert api_for(operator).post("agents/", {**NEW, "runner": "unknown"}).status_code == 400
    assert api_for(operator).post("agents/", {**NEW, "runner": "here"}).json()["runner"] == "here"
    assert api.patch("agents/new/", {"runner": "gone"}).status_code == 403
    assert api.patch("agents/new/", {"name": "Renamed"}).json()["runner"] == "here"
    assert api.patch("agents/new/", {"runner": None}).json()["runner"] == "native"


def test_the_form_shows_what_is_missing_and_that_a_budget_can_be_overspent(operator_client, owner_client):
    page = operator_client.get(reverse("new-agent")).text
    assert ">Here<" in page and "Gone (not installed)" in page and "held to a budget in advance" in page
    assert owner_client.post(reverse("new-agent"), {**NEW, "runner": "here"}).status_code == 400
    operator_client.post(reverse("new-agent"), {**NEW, "runner": "gone"})
    page = owner_client.get(reverse("agent", args=["new"])).text
    assert "no-such-program was not found" in page and "Gone has tools of its own" in page
    assert "cannot open files" not in page and "Tools of gone" in owner_client.get(reverse("agents")).text
    owner_client.post(reverse("edit-agent", args=["new"]), {**NEW, "name": "Renamed", "runner": "gone"})
    assert Agent.objects.filter(slug="new", name="Renamed", runner="gone").exists()


def test_an_operator_registers_a_program_and_assigns_it_in_the_admin(operator_client, owner_client, team):
    add, fields = reverse("admin:agents_program_add"), {"slug": "mine", "name": "Mine", "command": "mine acp"}
    owner_client.post(add, fields)
    assert "not closed" in operator_client.post(add, {**fields, "command": "mine 'acp"}).text
    assert "own loop" in operator_client.post(add, {**fields, "slug": "native"}).text
    assert not Program.objects.filter(name="Mine").exists()
    operator_client.post(add, fields)
    assert "held to a budget in advance" in operator_client.get(reverse("admin:agents_agent_add")).text
    operator_client.post(reverse("admin:agents_agent_add"), {**NEW, "team": team.id, "runner": "mine"})
    assert Agent.objects.get(slug="new").runner == "mine"


@pytest.mark.django_db(transaction=True)
def test_the_doctor_calls_a_missing_program_a_problem_only_if_an_agent_needs_it(team, model_server):
    def level(name):
        return next(each.level for each in examine("") if each.text.count(name))

    assert (level("Here is installed"), level("Gone is not installed")) == ("ok", "ok")
    hire(team, "coder", runner="gone")
    assert level("Gone is not installed") == "problem"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("version", "level"), [("v20.20.2", "problem"), ("v22.0.0", "warning")])
def test_the_doctor_names_an_old_node_and_a_program_that_is_not_confined(
    team, model_server, tmp_path, monkeypatch, version, level
):
    for name in ("node", "codex-acp"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {version}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    hire(team, "coder", runner="codex")
    found = next(each for each in examine("") if "Codex is installed" in each.text)
    assert found.level == level and ("Node 22" if level == "problem" else "Without bubblewrap") in found.text
