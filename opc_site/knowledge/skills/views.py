from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from opc_site.agents import skills
from opc_site.agents.models import Skill
from opc_site.knowledge.skills.forms import SkillForm
from opc_site.knowledge.skills.uploads import save_skill_file
from opc_site.teams.access import TeamRequest, role_too_low, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role
from opc_site.ui.uploads import save_each

PAGE_SIZE = 50


@team_page()
def skill_list(request: TeamRequest) -> HttpResponse:
    if request.method == "POST":
        if not request.member.can_write:
            return role_too_low(request, Role.MEMBER)
        save_each(request, lambda file: save_skill_file(team=request.team, file=file))
        return redirect("skills")
    rows = request.team.skills.defer("instructions").order_by("name")
    rows = rows.annotate(holders=Count("agents", filter=Q(agents__deleted=False)))
    page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "knowledge/skills.html", {"tab": "skills", "page": page})


@team_page()
def skill_detail(request: TeamRequest, name: str) -> HttpResponse:
    skill = _team_skill(request, name)
    agents = skill.agents.filter(deleted=False).only("slug", "name").order_by("name")
    return render(request, "knowledge/skill.html", {"skill": skill, "agents": agents})


@team_page()
def download_skill(request: TeamRequest, name: str) -> HttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="SKILL.md"'}
    text = skills.write_skill(_team_skill(request, name))
    return HttpResponse(text, content_type="text/markdown; charset=utf-8", headers=headers)


@team_page(role=Role.MEMBER)
@once
def edit_skill(request: TeamRequest, name: str = "") -> HttpResponse:
    """Without a name, a new one."""
    skill = _team_skill(request, name) if name else None
    form = SkillForm(request.POST or None, team=request.team, skill=skill)
    if form.is_valid():
        with errors_on(form):
            saved = skills.save_skill(team=request.team, replace=skill is not None, **form.cleaned_data)
            messages.success(request, _("Skill saved."))
            return redirect("skill", saved.name)
    context = {"form": form, "skill": skill}
    return render(request, "knowledge/skill_form.html", context, status=400 if form.errors else 200)


@team_page(role=Role.MEMBER)
@require_POST
def delete_skill(request: TeamRequest, name: str) -> HttpResponse:
    skills.delete_skill(skill=_team_skill(request, name))
    messages.success(request, _("%(name)s was deleted.") % {"name": name})
    return redirect("skills")


def _team_skill(request: TeamRequest, name: str) -> Skill:
    return get_object_or_404(request.team.skills, name=name)
