from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.models import Role
from opc_site.tools.web import services
from opc_site.tools.web.forms import WebSearchForm


@team_page(role=Role.OWNER)
def web_search(request: TeamRequest) -> HttpResponse:
    setting = services.web_search_of(request.team)
    form = WebSearchForm(request.POST or None)
    if setting:
        form.adapt_to(setting)
    if form.is_valid():
        with errors_on(form):
            services.save_web_search(
                setting=services.prepare_web_search(team=request.team, **form.cleaned_data)
            )
            messages.success(request, _("Web search saved."))
            return redirect("web-search")
    return render(request, "tools/web_search.html", {"form": form, "setting": setting})


@team_page(role=Role.OWNER)
@require_POST
def try_web_search(request: TeamRequest) -> HttpResponse:
    ok, detail = services.try_web_search(team=request.team)
    return render(request, "tools/search_trial.html", {"ok": ok, "detail": detail})


@team_page(role=Role.OWNER)
@require_POST
def remove_web_search(request: TeamRequest) -> HttpResponse:
    services.remove_web_search(team=request.team)
    messages.success(request, _("Web search is off."))
    return redirect("web-search")
