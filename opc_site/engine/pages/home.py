from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from opc_site.engine.pages.forms import GoalForm
from opc_site.engine.pages.overview import LiveHome
from opc_site.engine.pages.sending import attach
from opc_site.engine.sessions import create_session, delete_session
from opc_site.engine.steering import send_message
from opc_site.llm.catalog import describe_default
from opc_site.teams.access import TeamRequest, role_too_low, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role


@team_page()
def home(request: TeamRequest) -> HttpResponseBase:
    sent = request.method == "POST"
    if sent and not request.member.can_write:
        return role_too_low(request, Role.MEMBER)
    form = GoalForm(request.POST if sent else None, team=request.team, asked=request.GET)
    if form.is_valid():
        with errors_on(form):
            return _start(request, form)
    model, notice = describe_default(request.team)
    context = {"form": form, "model": model, "model_notice": notice, **LiveHome(request.team.id).context()}
    return render(request, "engine/home.html", context, status=400 if sent else 200)


def _start(request: TeamRequest, form: GoalForm) -> HttpResponseBase:
    """Files need a session, and must be in it before the run starts. One that gets no run is deleted."""
    mode = form.cleaned_data["taker"].mode
    session = create_session(team=request.team, by=request.user, mode=mode, settings=form.settings())

    @once
    def send(request: TeamRequest) -> HttpResponse:
        send_message(session=session, text=form.cleaned_data["text"], by=request.user)
        return redirect("session", session.id)

    try:
        attach(request, session)
        return send(request)
    finally:
        if not session.runs.exists():
            delete_session(session=session)
