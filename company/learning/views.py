"""The pages on which people read, write and delete lessons."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from company.learning import lessons
from company.learning.forms import LessonForm
from company.models import Lesson
from opc_site.agents.services import agents_of
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role
from opc_site.text import storable

PAGE_SIZE = 30


@team_page()
def lesson_list(request: TeamRequest, playbook: bool = False) -> HttpResponse:
    found, agent = request.team.lessons.order_by("-created_at", "id"), None
    if playbook:
        found = found.filter(playbook=True)
    if slug := storable(request.GET.get("agent", "")):
        found = found.filter(agents=(agent := get_object_or_404(agents_of(request.team), slug=slug)))
    if query := storable(request.GET.get("q", ""))[:200].strip():
        found = found.filter(text__icontains=query)
    page = Paginator(lessons.with_details(found), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"page": page, "playbook": playbook, "agent": agent, "query": query}
    return render(request, "company/learning/lessons.html", context)


@team_page(role=Role.MEMBER)
@once
def new_lesson(request: TeamRequest) -> HttpResponse:
    agents = request.GET.getlist("agent")
    return _form_page(request, None, {"agents": agents, "playbook": not agents})


@team_page(role=Role.MEMBER)
def edit_lesson(request: TeamRequest, lesson_id: str) -> HttpResponse:
    lesson = get_object_or_404(lessons.with_details(request.team.lessons.all()), id=lesson_id)
    agents = [agent.slug for agent in lesson.agents.all()]
    return _form_page(request, lesson, {"text": lesson.text, "playbook": lesson.playbook, "agents": agents})


@team_page(role=Role.MEMBER)
@require_POST
def delete_lesson(request: TeamRequest, lesson_id: str) -> HttpResponse:
    lessons.delete_lesson(lesson=get_object_or_404(request.team.lessons, id=lesson_id))
    messages.success(request, _("Lesson deleted."))
    return redirect("lessons")


def _form_page(request: TeamRequest, lesson: Lesson | None, initial: dict[str, Any]) -> HttpResponse:
    form = LessonForm(request.POST or None, team=request.team, initial=initial)
    if form.is_valid():
        with errors_on(form):
            if lesson:
                lessons.change_lesson(lesson=lesson, **form.cleaned_data)
            else:
                lessons.write_lesson(team=request.team, **form.cleaned_data)
            messages.success(request, _("Lesson saved."))
            return redirect("lessons")
    context = {"form": form, "lesson": lesson}
    return render(request, "company/learning/form.html", context, status=400 if form.errors else 200)
