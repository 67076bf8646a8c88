"""Amending a proposed organization on its chart."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from company.approval_rates import reviews_of
from company.editor import reorganizing
from company.editor.forms import RoleForm
from company.models import Role
from company.pages.chart import Node, draw_chart
from company.staffing.proposals import Staffing, amending
from opc_site.agents.models import Agent
from opc_site.engine.models import Checkpoint, Run
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role as TeamRole


def proposed_chart(checkpoint: Checkpoint) -> Node:
    roles = _roles(checkpoint)
    reviews, tools = reviews_of([role.agent for role in roles]), checkpoint.details["tools"]
    details = {
        role.slug: {"reviews": reviews[role.agent.id], "tools": tools.get(role.agent.slug)} for role in roles
    }
    return draw_chart(roles, details=details)


@team_page(role=TeamRole.MEMBER)
@once
def amend_role(request: TeamRequest, run_id: str, role: str, adding: bool = False) -> HttpResponse:
    """With `adding`, `role` is the new role's manager."""
    run = get_object_or_404(Run, team=request.team, id=run_id)
    # A form that is sent too late gets the service's refusal, with its text kept.
    checkpoint = run.checkpoints.filter(kind=Staffing.name).order_by("seq").last()
    if checkpoint is None:
        raise Http404
    if checkpoint.closed_at and not request.POST:
        return _to_proposal(run)
    stored = {each["slug"]: each for each in checkpoint.details["organization"]["roles"]}
    if role not in stored:
        raise Http404
    shown: dict[str, Any] = {"reports_to": role} if adding else stored[role]
    form = RoleForm(request.POST or None, team=request.team, roles=_roles(checkpoint), role=shown)
    if form.is_valid():
        with errors_on(form):
            with amending(run) as plan:
                if adding:
                    reorganizing.add_to(plan, form.cleaned_data)
                else:
                    reorganizing.role_in(plan, role).update(form.changes())
            return _to_proposal(run)
    context = {"form": form, "checkpoint": checkpoint, "chosen": role, "member": request.member}
    return render(request, "company/staffing/role.html", context, status=400 if form.errors else 200)


@team_page(role=TeamRole.MEMBER)
@require_POST
def remove_role(request: TeamRequest, run_id: str, role: str) -> HttpResponse:
    run = get_object_or_404(Run, team=request.team, id=run_id)
    with amending(run) as plan:
        reorganizing.remove_from(plan, role)
    return _to_proposal(run)


def _roles(checkpoint: Checkpoint) -> list[Role]:
    """They are not stored. An agent that has been deleted since is still drawn, for a person to replace."""
    plans = checkpoint.details["organization"]["roles"]
    found = Agent.objects.filter(team_id=checkpoint.run.team_id, slug__in=[plan["agent"] for plan in plans])
    agents = {agent.slug: agent for agent in found.defer("instructions").order_by("-deleted")}
    return [
        Role(**plan | {"agent": agents[plan["agent"]], "reports_to": plan["reports_to"] or ""})
        for plan in plans
    ]


def _to_proposal(run: Run) -> HttpResponse:
    return redirect(reverse("session", args=[run.session_id], fragment=f"run-{run.id}"))
