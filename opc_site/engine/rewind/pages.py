"""The form that makes a fork, and the page that compares it with its original."""

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from opc_site.engine.kinds import kind_of, topic_of
from opc_site.engine.models import Turn
from opc_site.engine.records.lookups import team_session
from opc_site.engine.rewind.comparing import compare, forks_of
from opc_site.engine.rewind.forks import Draft, draft_fork, start_fork, tidied
from opc_site.engine.rewind.forms import ForkForm
from opc_site.engine.rewind.points import point_of
from opc_site.engine.runs import MOVING
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role

FILES_LISTED = 100


@team_page(role=Role.MEMBER)
def fork_form(request: TeamRequest, turn_id: str) -> HttpResponseBase:
    turns = Turn.objects.select_related("agent", "run__session")
    chosen = get_object_or_404(turns, run__team=request.team, id=turn_id)
    point = point_of(chosen)
    turn, run = point.turn, chosen.run

    @once
    def start(request: TeamRequest, draft: Draft) -> HttpResponse:
        fork = start_fork(draft)
        messages.success(request, _("Forked. The original stays as it was."))
        return redirect("session-forks", fork.session_id)

    form = ForkForm(request.POST or None)
    if form.is_valid():
        with errors_on(form), tidied(draft_fork(turn=chosen, by=request.user, **form.cleaned_data)) as draft:
            return start(request, draft)
    form.fields["model"].widget.attrs["placeholder"] = turn.model
    context = {
        "session": run.session,
        "tab": "timeline",
        "run": run,
        "chosen": chosen,
        "turn": turn,
        "doing": kind_of(turn).doing,
        "subject": topic_of(turn),
        "kept": run.events.filter(seq__lte=point.seq, type="turn.completed").count(),
        "form": form,
    }
    return render(request, "rewind/fork.html", context, status=400 if form.errors else 200)


@team_page()
def comparison(request: TeamRequest, session_id: str) -> HttpResponse:
    session = team_session(request, session_id)
    wanted = request.GET.get("fork")
    if not (fork := next((each for each in forks_of(session) if wanted in (None, each.id)), None)):
        raise Http404
    compared = compare(fork)
    sides = [side for side in (compared.original, compared.fork) if side]
    context = {
        "session": session,
        "tab": "forks",
        "fork": fork,
        "doing": kind_of(fork.turn).doing,
        "subject": topic_of(fork.turn),
        "compared": compared,
        "sides": sides,
        "files": compared.files[:FILES_LISTED],
        "is_moving": any(side.run.status in MOVING for side in sides),
    }
    return render(request, "rewind/comparison.html", context)
