"""The page on which a person chooses agents and tools, sees what each would gain, and confirms."""

from collections.abc import Mapping

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import ngettext

from company.editor.organizations import find_organization
from company.grants.forms import GrantForm
from company.grants.granting import grant_tools, staff_of
from opc_site.agents.models import Agent
from opc_site.agents.tool_choices import tool_choices
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.models import Role


def offer_tools(request: TeamRequest, agents: list[str]) -> None:
    """The next list of agents or organizations offers tools for these, once."""
    request.session[_key(request, "offered")] = request.session[_key(request, "imported")] = agents


def take_offer(request: TeamRequest) -> int:
    return len(request.session.pop(_key(request, "offered"), ()))


@team_page(role=Role.MEMBER)
def give_tools(request: TeamRequest, slug: str = "") -> HttpResponse:
    organization = find_organization(request, slug) if slug else None
    back = reverse("organization", args=[slug]) if slug else reverse("agents")
    if organization:
        agents = [agent.slug for agent in staff_of(organization)]
    else:
        agents = request.session.get(_key(request, "imported"), []) if "imported" in request.GET else []
    form = GrantForm(request.POST or None, team=request.team, initial={"agents": agents})
    tools = {
        each.name: each for each in tool_choices(request.member, held=[], checked=form["tools"].value() or [])
    }
    context = {"form": form, "back": back, "organization": organization}
    if form.is_valid() and (step := request.POST.get("step")) != "choose":
        with errors_on(form):
            changed = grant_tools(
                team=request.team, by=request.member, dry_run=step != "confirm", **form.cleaned_data
            )
            if step == "confirm":
                messages.success(request, summary(changed))
                return redirect(back)
            rows = [(tools[name], sorted(each, key=str)) for name, each in changed.items()]
            context |= {"rows": rows, "changes": any(changed.values())}
            return render(request, "company/grants/review.html", context)
    context["tools"] = list(tools.values())
    return render(request, "company/grants/choose.html", context, status=400 if form.errors else 200)


def summary(changed: Mapping[str, list[Agent]]) -> str:
    count = len(set().union(*changed.values()))
    return (
        ngettext("The tools of %d agent were changed.", "The tools of %d agents were changed.", count) % count
    )


def _key(request: TeamRequest, what: str) -> str:
    return f"{what}:{request.team.id}"
