"""The pages of a team's saved roundtables."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from opc_site.agents.services import agents_of
from opc_site.engine.models import SavedSettings
from opc_site.engine.saved import delete_saved, save_settings, saved_settings_of
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role
from roundtable.forms import RoundtableForm
from roundtable.mode import RoundtableSettings
from roundtable.presets import MODE

PAGE_SIZE = 30


@team_page()
def roundtable_list(request: TeamRequest) -> HttpResponse:
    page = Paginator(_saved(request), PAGE_SIZE).get_page(request.GET.get("page"))
    names = dict(agents_of(request.team).values_list("slug", "name"))
    cards = [_card(saved, names) for saved in page]
    return render(request, "roundtable/saved_list.html", {"page": page, "cards": cards})


@team_page(role=Role.MEMBER)
@once
def new_roundtable(request: TeamRequest) -> HttpResponse:
    return _edit(request, None)


@team_page(role=Role.MEMBER)
def edit_roundtable(request: TeamRequest, slug: str) -> HttpResponse:
    return _edit(request, get_object_or_404(_saved(request), slug=slug))


@team_page(role=Role.MEMBER)
@require_POST
def make_default(request: TeamRequest, slug: str) -> HttpResponse:
    saved = get_object_or_404(_saved(request), slug=slug)
    kept = {name: getattr(saved, name) for name in ("slug", "name", "description", "mode", "settings")}
    save_settings(team=request.team, is_default=True, replacing=saved, **kept)
    messages.success(request, _("%(name)s is now the default.") % {"name": saved.name})
    return redirect("roundtables")


@team_page(role=Role.MEMBER)
@require_POST
def delete_roundtable(request: TeamRequest, slug: str) -> HttpResponse:
    saved = get_object_or_404(_saved(request), slug=slug)
    delete_saved(saved=saved)
    messages.success(request, _("%(name)s was deleted.") % {"name": saved.name})
    return redirect("roundtables")


def _saved(request: TeamRequest) -> QuerySet[SavedSettings]:
    return saved_settings_of(request.team).filter(mode=MODE)


def _card(saved: SavedSettings, names: dict[str, str]) -> dict[str, Any]:
    settings = RoundtableSettings(**saved.settings)
    seats = [names.get(slug, slug) for slug in settings.seats]
    return {"saved": saved, "settings": settings, "manager": names.get(settings.manager), "seats": seats}


def _edit(request: TeamRequest, saved: SavedSettings | None) -> HttpResponse:
    form = RoundtableForm(request.POST or None, team=request.team, saved=saved)
    if form.is_valid():
        with errors_on(form):
            save_settings(team=request.team, mode=MODE, **form.values())
            messages.success(request, _("Changes saved.") if saved else _("Roundtable created."))
            return redirect("roundtables")
    return render(request, "roundtable/saved_form.html", {"form": form}, status=400 if form.errors else 200)
