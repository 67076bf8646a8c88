from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from opc_site.agents import services
from opc_site.agents.forms import AgentForm
from opc_site.agents.runners import find_runner
from opc_site.agents.skills import set_skills
from opc_site.agents.tool_choices import tool_choices
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role
from opc_site.text import storable

PAGE_SIZE = 48
SEARCH_WORDS = 10


@team_page()
def talent_pool(request: TeamRequest) -> HttpResponse:
    query = storable(request.GET.get("q", ""))[:200].strip()
    agents = services.agents_of(request.team).defer("instructions").order_by(Lower("name"), "id")
    for word in query.split()[:SEARCH_WORDS]:
        agents = agents.filter(
            Q(name__icontains=word) | Q(slug__icontains=word) | Q(description__icontains=word)
        )
    page = Paginator(agents, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "agents/pool.html", {"page": page, "query": query})


@team_page()
def agent_detail(request: TeamRequest, slug: str) -> HttpResponse:
    agent = get_object_or_404(services.agents_of(request.team), slug=slug)
    choices = tool_choices(request.member, held=agent.tools, checked=agent.tools)
    tools = [choice for choice in choices if choice.checked]
    return render(
        request, "agents/detail.html", {"agent": agent, "tools": tools, "runner": find_runner(agent.runner)}
    )


@team_page(role=Role.MEMBER)
@once
def new_agent(request: TeamRequest) -> HttpResponse:
    form = AgentForm(request.POST or None, member=request.member)
    if form.is_valid():
        with errors_on(form):
            skills = form.cleaned_data.pop("skills")
            agent = services.create_agent(team=request.team, by=request.member, **form.cleaned_data)
            set_skills(agent=agent, skills=skills)
            messages.success(request, _("Agent created."))
            return redirect("agent", agent.slug)
    return render(request, "agents/form.html", {"form": form}, status=400 if form.errors else 200)


@team_page(role=Role.MEMBER)
def edit_agent(request: TeamRequest, slug: str) -> HttpResponse:
    agent = get_object_or_404(services.agents_of(request.team), slug=slug)
    form = AgentForm(request.POST or None, member=request.member, agent=agent)
    if form.is_valid():
        with errors_on(form):
            skills = form.cleaned_data.pop("skills")
            services.update_agent(agent=agent, by=request.member, **form.cleaned_data)
            set_skills(agent=agent, skills=skills)
            messages.success(request, _("Changes saved."))
            return redirect("agent", agent.slug)
    context = {"form": form, "agent": agent}
    return render(request, "agents/form.html", context, status=400 if form.errors else 200)


@team_page(role=Role.MEMBER)
@require_POST
@once
def delete_agent(request: TeamRequest, slug: str) -> HttpResponse:
    agent = get_object_or_404(services.agents_of(request.team), slug=slug)
    services.delete_agent(agent=agent)
    messages.success(request, _("%(agent)s was deleted.") % {"agent": agent.name})
    return redirect("agents")
