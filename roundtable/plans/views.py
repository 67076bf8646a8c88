from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from opc_site.engine.models import Run
from opc_site.engine.pages.cards import as_text
from opc_site.teams.access import TeamRequest, is_htmx, team_page
from opc_site.teams.models import Role
from opc_site.text import clip, storable, visible
from roundtable.plans.models import Plan, detailed_tasks
from roundtable.plans.replanning import replan

PAGE_SIZE = 50
RESULT_BYTES = 20_000


@team_page()
def task_list(request: TeamRequest, run_id: str) -> HttpResponse:
    """Every task in full, or the one that `?task=` names."""
    plan = get_object_or_404(Plan.objects.select_related("run__session"), run__team=request.team, run=run_id)
    tasks = detailed_tasks().filter(plan=plan).order_by("seq")
    if chosen := storable(request.GET.get("task", "")):
        tasks = tasks.filter(id=chosen)
    page = Paginator(tasks, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [(task, task.result and visible(clip(as_text(task.result), RESULT_BYTES))) for task in page]
    context = {"session": plan.run.session, "run": plan.run, "tab": "conversation", "plan": plan}
    return render(request, "roundtable/tasks.html", context | {"page": page, "rows": rows, "chosen": chosen})


@team_page(role=Role.MEMBER)
@require_POST
def plan_again(request: TeamRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(Run, team=request.team, id=run_id)
    replan(run=run, text=request.POST.get("text", ""), by=request.user)
    return HttpResponse(status=204) if is_htmx(request) else redirect("session", run.session_id)
