from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from opc_site.engine import approvals, sessions
from opc_site.engine.records.forms import SessionForm
from opc_site.engine.records.lookups import team_session
from opc_site.teams.access import TeamRequest, role_too_low, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.models import Role


@team_page()
def session_settings(request: TeamRequest, session_id: str) -> HttpResponse:
    session = team_session(request, session_id)
    if request.method == "POST" and not request.member.can_write:
        return role_too_low(request, Role.MEMBER)
    initial = {name: getattr(session, name) for name in SessionForm.base_fields}
    form = SessionForm(request.POST or None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            sessions.update_session(session=session, settings=form.cleaned_data)
            messages.success(request, _("Changes saved."))
            return redirect("session-settings", session.id)
    participants = session.participants.select_related("agent").defer("agent__instructions")
    context = {
        "session": session,
        "tab": "settings",
        "form": form,
        "participants": participants.order_by("id"),
        "allowances": session.allowances.select_related("granted_by").order_by("tool"),
    }
    return render(request, "records/session_settings.html", context, status=400 if form.errors else 200)


@team_page(role=Role.MEMBER)
@require_POST
def revoke_allowance(request: TeamRequest, session_id: str, allowance_id: str) -> HttpResponse:
    allowance = get_object_or_404(team_session(request, session_id).allowances, id=allowance_id)
    approvals.revoke_allowance(allowance=allowance)
    messages.success(request, _("%(tool)s follows the write policy again.") % {"tool": allowance.tool})
    return redirect("session-settings", session_id)


@team_page(role=Role.MEMBER)
@require_POST
def archive_session(request: TeamRequest, session_id: str, archived: bool) -> HttpResponse:
    sessions.archive_session(session=team_session(request, session_id), archived=archived)
    messages.success(request, _("Session archived.") if archived else _("Session restored."))
    return redirect("session", session_id)


@team_page(role=Role.MEMBER)
@require_POST
def delete_session(request: TeamRequest, session_id: str) -> HttpResponse:
    sessions.delete_session(session=team_session(request, session_id))
    messages.success(request, _("The session was deleted."))
    return redirect("/")
